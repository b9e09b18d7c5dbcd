# SpiderBot_DeepRL's set-up (Dasgupta and Chong, 2020): spiderbot train --config original_a2cma
# It is kept for reference, and learns far more slowly than the defaults.
like: original
algo:
  name: a2cma
  actor: {layout: whole_body, hidden: [2048, 1024, 512]}
  head: full
  batch: 512
  gae_lambda: 0.8
  entropy: 0.01
  learning_rate: 5e-5
