# With task.actions=combinations, the actors are Gumbel-softmax.
like: sac
algo:
  name: masac
  agents: per_leg

when:
  walk:
    algo: {critic: {sees: summary}}
    task: {overreach: [1.38, 1.35, 1.27], rewards: {track_turn: 5.5}}
