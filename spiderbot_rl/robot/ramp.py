"""The trapezoidal profile by which a servo's firmware moves its setpoint towards the goal."""

import math
from dataclasses import dataclass


@dataclass
class Ramp:
    position: float  # in any unit, which the goal and the limits share
    speed: float = 0.0

    def follow(self, goal: float, top_speed: float, acceleration: float, seconds: float) -> None:
        """Both limits may be infinite."""
        distance, change = abs(goal - self.position), acceleration * seconds
        wanted = min(top_speed, distance / seconds)
        if acceleration < math.inf:  # the speed from which it can still stop, in whole steps
            wanted = min(
                wanted, math.sqrt(change**2 / 4 + 2 * acceleration * distance) - change / 2
            )
        wanted = math.copysign(wanted, goal - self.position)
        self.speed = min(max(wanted, self.speed - change), self.speed + change)
        self.position += self.speed * seconds
