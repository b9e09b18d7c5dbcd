"""The terrain task's settings. config/tasks/terrain.yaml has the values and explains them."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from spiderbot_rl.settings import Range, Settings, unknown_key
from spiderbot_rl.sim.terrain.config import MAX_SLOPE, MAX_STEP
from spiderbot_rl.sim.terrain.layouts import LAYOUTS
from spiderbot_rl.tasks.walk.task import WalkConfig

Share = Annotated[float, Field(ge=0, le=1)]


class Gait(Settings):
    """What the generator does by itself. Lengths and speeds are for spider8, and scale."""

    lift: PositiveFloat  # m
    speed_up: NonNegativeFloat = 0.0  # Hz more than `gait_frequency` for each m/s
    height: float = 0.0  # m that the body rises to walk
    tuck: float = 0.0  # m that the feet are set down nearer to their hips
    ease: Share = 0.0  # 0: a swing has a steady speed. 1: it begins and ends at the ground's


class Sprint(Settings):
    """How the gait changes between `onset` and its top `speed`, to spare the servos."""

    onset: PositiveFloat  # m/s
    speed: PositiveFloat  # m/s: a faster command is cut to this
    lift: PositiveFloat  # m
    authority: Share = 1.0  # the share of the corrections that is left
    ease: float = Field(default=0.0, ge=0, le=2)
    surge: Share = 0.0  # 0: planted feet have a steady speed. 1: a half sine's
    overlap: float = Field(default=0.0, gt=-1, lt=1)  # share by which swings outpace stances
    bounce: NonNegativeFloat = 0.0  # m that the legs give as they land, and then push off
    glide: float = Field(default=0.0, ge=0, lt=1)  # the share of the way that the bounce covers
    spread: float = 0.0  # m that the feet at the sides are set further out,
    stretch: float = 0.0  # further from each other along the way,
    trail: float = 0.0  # and all feet further back

    @model_validator(mode="after")
    def _ordered(self) -> "Sprint":
        if self.speed <= self.onset:
            raise ValueError("speed must be above onset")
        return self


class Corrections(Settings):
    """What an action of 1 does. Lengths and speeds scale as the gait's."""

    foothold: NonNegativeFloat = 0.0  # m by which a swing's end moves
    stance_speed: NonNegativeFloat = 0.0  # share of the commanded speed that a planted foot adds
    climb_rate: NonNegativeFloat = 0.0  # m/s of a foot's height offset
    lift: NonNegativeFloat = 0.0  # m
    timing: float = Field(default=0.0, ge=0, lt=1)  # share by which a leg's clock runs faster
    min_lift: NonNegativeFloat = 0.0  # m
    offset_decay: NonNegativeFloat = 1.0  # 1/s, of the height offset
    offset_drag: NonNegativeFloat = 0.0  # m/s more, so that a small bias leaves no offset
    phase_coupling: NonNegativeFloat = 1.5  # 1/s, of a leg's phase towards its place in the gait


class Obstacle(Settings):
    share: NonNegativeFloat  # of the episodes; the rest are on `sim.ground`
    sizes: Range  # the curriculum's first and last: m for spider8, or degrees


class TerrainConfig(WalkConfig):
    observation: Literal["onboard"] = "onboard"
    action_scale: float = Field(default=1.0, gt=0, le=3.2)  # a factor on the actions
    gait: Gait
    sprint: Sprint | None = None
    corrections: Corrections = Corrections()
    heading_gain: NonNegativeFloat = 0.0  # rad/s for each rad of heading error. 0: no heading hold
    top_speed: PositiveFloat = 0.6  # m/s forward, for spider8
    top_speed_share: Share = 0.0
    obstacles: dict[str, Obstacle] = Field(default_factory=dict)
    obstacle_speeds: Range = (0.15, 0.25)
    forward_share: Share = 0.6
    posture_share: Share = 0.0
    limp_share: Share = 0.0
    limp_pair_share: Share = 0.0
    locked_share: Share = 0.0
    trailing_share: Share = 0.0

    @field_validator("obstacles")
    @classmethod
    def _known_kinds(cls, obstacles: dict[str, Obstacle]) -> dict[str, Obstacle]:
        for kind, obstacle in obstacles.items():
            if kind not in LAYOUTS:
                raise unknown_key(kind, LAYOUTS)
            most, unit = (MAX_SLOPE, "degrees") if LAYOUTS[kind].in_degrees else (MAX_STEP, "m")
            if obstacle.sizes[0] < 0 or obstacle.sizes[1] > most:
                raise ValueError(f"give {kind}.sizes from 0 to {most:g} {unit}")
        if sum(each.share for each in obstacles.values()) > 1 + 1e-9:
            raise ValueError("the shares must add up to 1 or less")
        return obstacles

    @model_validator(mode="after")
    def _damage_fits(self) -> "TerrainConfig":
        if self.limp_share + self.limp_pair_share + self.locked_share > 1 + 1e-9:
            raise ValueError("limp_share, limp_pair_share and locked_share add up to more than 1")
        return self
