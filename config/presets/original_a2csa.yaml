# SpiderBot_DeepRL's set-up (Dasgupta and Chong, 2020): spiderbot train --config original_a2csa
# It is kept for reference, and learns far more slowly than the defaults.
like: original
algo:
  name: a2csa
  actor: {layout: whole_body, hidden: [512, 256, 128]}
  head: full
  batch: 512
  learning_rate: 5e-5
