"""Servo buses and their calibration."""
