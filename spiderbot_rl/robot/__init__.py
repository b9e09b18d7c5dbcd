"""The robot: its description, kinematics and servo model."""
