# SpiderBot_DeepRL's set-up (Dasgupta and Chong, 2020): spiderbot train --config original_mad3qn
# It is kept for reference, and learns far more slowly than the defaults.
like: original
algo:
  name: mad3qn
  network: {layout: separate, sees: all, hidden: [1024, 512, 512]}
  head: full
  epsilon_start: 1.0
  epsilon_end: 0.01
  epsilon_decay: 1e-4
  replay: {capacity: 1000000, n_step: 1}
  batch: 512
  warm_up: 512
  steps_per_update: 1
  tau: 0.005
  critic_rate: 1e-4
