# SpiderBot_DeepRL's set-up (Dasgupta and Chong, 2020): spiderbot train --config original_maa2c
# It is kept for reference, and learns far more slowly than the defaults.
like: original
algo:
  name: maa2c
  actor: {layout: separate, sees: own, hidden: [2048, 1024, 512]}
  critic: {layout: whole_body, hidden: [512, 256, 128]}
  critic_rate: 1e-4
  head: full
  batch: 512
  gae_lambda: 0.8
  entropy: 0.01
  learning_rate: 5e-5
