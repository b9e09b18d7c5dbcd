like: matd3
default_minutes: 2
algo:
  name: recurrent_matd3
  memory: {size: 16, sequence: 4, burn_in: 4}
