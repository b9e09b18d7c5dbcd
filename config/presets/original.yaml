# The task as SpiderBot_DeepRL (Dasgupta and Chong, 2020) set it. The original_* presets build on it.
like: fast_goal
default_minutes: 60
evaluate_every: 10000
task:
  name: goal
  episode_seconds: 60
  observation: full
  decision_period: 0.5
  action_scale: 0.42
  action_filter: 1.0
  rewards:
    speed_over_1: 500
    past_goal: 250
    side_speed: -500
    side_offset: -250
    elapsed: -1
    goal_reached: 500
    fall: -500
    out_of_bounds: -500
    # The default reward's other terms are off.
    progress: 0
    track_turn: 0
    stroke: 0
    foot_slip: 0
    stance_velocity_tracking: 0
    swing_velocity_tracking: 0
    foot_lift: 0
    torque: 0
    joint_deviation: 0
    flat_orientation: 0
    self_collision: 0
algo:
  discount: 0.9
  team_reward: true
  averaging: 1.0
sim:
  robots: 1
