"""What the robot observes, how it acts and what it is rewarded for."""
