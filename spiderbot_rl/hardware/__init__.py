"""Servo drivers, and the calibration that maps their counts to joint angles."""
