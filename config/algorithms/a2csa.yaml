# One trunk, a value head, a head that picks one joint and a head that picks its level.
like: maa2c
default_minutes: 4.5
evaluate_every: 150000
algo:
  name: a2csa
  actor: {layout: shared, sees: summary, hidden: [64, 32]}
  critic: null
  head: compact           # the level is a Gaussian on the 41; full gives each an output
  batch: 256
  discount: 0.92
  entropy: 0.02
  gae_lambda: 0.85
  learning_rate: 0.003

task: {actions: single_joint, decision_period: 0.02, action_scale: 0.45, gait_frequency: 0.8}
sim: {robots: 64}

when:
  goal:
    task: {pace: 0.15, episode_seconds: 8, rewards: {progress: 10.0, foot_lift: 2.0}}
