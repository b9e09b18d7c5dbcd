# A categorical actor for each leg, on that leg's observation, and one central critic.
algo:
  name: maa2c
  actor: {layout: shared, hidden: [64, 64]}
  critic: {layout: shared, sees: summary, hidden: [64, 64]}
  head: compact           # a pick for each joint; full is one pick of 625
  batch: 128
  discount: 0.8
  gae_lambda: 0.8
  entropy: 0.01
  learning_rate: 0.005
  max_gradient_norm: 1.0
  averaging: 0.1

task: {actions: combinations, action_scale: 0.45}
sim: {robots: 32}
