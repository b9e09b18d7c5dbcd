"""What runs on the robot between its sensors and its servos."""
