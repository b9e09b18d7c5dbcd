# For servos that report nothing, such as PWM ones: the policy has the IMU and its clock alone.
task: {joint_response: 0}
