# One trunk, a value head, a head that picks one joint and a head that picks its level.
like: maa2c
default_minutes: 3
evaluate_every: 100000
algo:
  name: a2csa
  actor: {layout: shared, hidden: [64, 32]}
  critic: null
  head: compact           # the level is a Gaussian on the 41; full gives each an output
  batch: 256
  discount: 0.85
  entropy: 0.1            # with less, it stops picking the joints that it has no use for yet
  gae_lambda: 0.85
  learning_rate: 0.003

# A slow clock leaves time to move each of the 32 joints in each half of a stride.
task:
  actions: single_joint
  decision_period: 0.02
  action_scale: 0.27
  action_response: 1.0
  gait_frequency: 0.4
sim: {robots: 64}

when:
  goal:
    task:
      pace: 0.15
      episode_seconds: 8
      rewards:            # it moves in jumps, which carry and reach would never pay for
        {progress: 15, stroke: 30, carry: 0, reach: 0, track_turn: 0, foot_lift: 10, foot_slip: -8,
         tilt: -40, fall: -100}
