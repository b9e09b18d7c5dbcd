# One trunk on the whole robot's state, with a value head and a categorical head for each leg.
default_minutes: 2     # one network for the whole body learns more slowly than one that the legs share
like: maa2c
algo:
  name: a2cma
  actor: {layout: whole_body, hidden: [128, 128]}
  critic: null
  learning_rate: 0.002

when:
  goal:
    algo: {learning_rate: 0.001}
  terrain:
    algo: {entropy: 0.03}
