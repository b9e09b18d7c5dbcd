# One trunk, a value head, a head that picks one joint and a head that picks its level.
like: maa2c
default_minutes: 4
evaluate_every: 150000
algo:
  name: a2csa
  actor: {layout: shared, sees: summary, hidden: [64, 64]}
  critic: null
  head: compact           # the level is a Gaussian on the 41; full gives each an output
  batch: 512
  discount: 0.95
  gae_lambda: 0.9
  learning_rate: 0.003

task: {actions: single_joint, decision_period: 0.02, action_scale: 0.45, gait_frequency: 0.8}
sim: {robots: 64}

when:
  goal:
    task: {pace: 0.1, episode_seconds: 8, rewards: {progress: 30.0}}
