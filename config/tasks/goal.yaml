# Walk along +x to a line, as fast as can be learned. Training uses its whole budget.
default_minutes: 1
evaluate_every: 30000

task:
  name: goal
  goal_distance: 3.0      # m; the gate's is always 3
  episode_seconds: 4
  observation: onboard    # or full: world positions and velocities, which no real robot has
  actions: continuous     # or combinations (5 levels a joint), or single_joint (41 levels)
  decision_period: 0.06   # s, a multiple of the control period
  action_scale: 0.6       # rad from the standing pose, for an action of 1
  action_response: 0.7
  joint_response: 0.02
  mirror: true
  gait_frequency: 2.0     # Hz
  pace: 0.5               # m/s that the legs' own rewards ask for; progress pays for more
  rewards:                # positive while the robot stands, so that falling never pays
    progress: 3.0
    track_turn: 0.5
    carry: 2.0
    reach: 1.5
    stroke: 1.5
    foot_lift: 1.0
    torque: -0.03
    posture: -0.3
    tilt: -10.0
    strike: -0.3
    side_speed: -0.5
    fall: -10.0
    stray: -10.0
    arrive: 30.0          # no less than walking on would have been worth

sim:
  randomisation:
    ground_friction: [0.6, 1.1]
    mass: [0.95, 1.1]
    stiffness: [0.85, 1.15]
    delay: [0.5, 1.5]
    start_heading: 0.1    # rad
