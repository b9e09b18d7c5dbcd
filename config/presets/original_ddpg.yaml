# SpiderBot_DeepRL's set-up (Dasgupta and Chong, 2020): spiderbot train --config original_ddpg
# It is kept for reference, and learns far more slowly than the defaults.
like: original
algo:
  name: ddpg
  actor: {layout: whole_body, hidden: [512, 256, 128]}
  critic: {layout: whole_body, hidden: [512, 256, 128]}
  noise: {kind: gaussian, std: 1.0}
  action_penalty: 0
  actor_rate: 5e-5
  replay: {capacity: 1000000, n_step: 1}
  batch: 512
  warm_up: 512
  steps_per_update: 1
  tau: 0.005
  critic_rate: 1e-4
