# Follow cmd_vel in every direction, and stop. Like any file given to --config, this is a part
# of a run's settings, and --set changes any key: --set task.rewards.torque=-0.2
default_steps: 400000     # where it gives up
evaluate_from: 24000      # an earlier try is seldom worth its time
evaluate_every: 8000      # steps between tries at the gate

task:
  name: walk
  episode_seconds: 5
  action_scale: 0.6       # rad from the standing pose, for an action of 1
  action_response: 0.5    # the share of the way that the targets move to an action each step
  joint_response: 0.02    # the same for how far the joints are felt to lag. Felt at once (1), the
                          # lag closes a fast loop whose gain, and so the speed, hangs on the delay
  mirror: true            # a leg that is to go to its right sees and acts in a mirror
  gait_frequency: 1.4     # Hz of the clock that the legs see
  command_seconds: 2.5    # how long a command lasts, on average
  stop_share: 0.18        # of the commands
  overreach: [1.27, 1.27, 1.32]  # the rewards aim at this times the command: a gait falls short
  rewards:                # weights of the terms in spiderbot_rl/tasks/rewards.py
    track_speed: 3.0
    track_turn: 2.5
    carry: 4.0
    reach: 3.0
    stroke: 2.0
    foot_lift: 7.0
    crouch: -1.5
    foot_slip: -1.5
    torque: -0.65
    action_rate: -0.1
    posture: -2.0
    rest: -30.0
    wobble: -0.05
    tilt: -20.0
    strike: -0.5
    fall: -5.0

sim:
  randomisation:          # drawn at every reset
    ground_friction: [0.5, 1.2]
    mass: [0.9, 1.15]     # this and the next seven are factors on the robot's own values
    stall_torque: [0.85, 1.1]
    stiffness: [0.75, 1.2]
    damping: [0.85, 1.15]
    rotor_inertia: [0.6, 1.3]
    joint_friction: [0.5, 1.5]
    backlash: [0.5, 1.5]
    delay: [0.5, 2.5]
    zero_error: 0.01      # rad
    push_speed: 0.3       # m/s
    push_interval: 4      # s

when:
  few_legs:               # with two feet down the body rocks, so it steps sooner and minds lifts more
    task: {gait_frequency: 2.2, rewards: {foot_lift: 14.0, crouch: -4.0, torque: -0.4}}
