import torch

from spiderbot_rl.agents.rollout import Rollout, estimate_advantages
from spiderbot_rl.tasks.protocol import Spaces


def test_advantages_match_a_hand_computation():
    """Three robots: one goes on, one falls at step 1, and one meets the time limit there."""
    rollout = Rollout(3, 3, Spaces(1, 1, 1, 1), "cpu")
    rollout.reward[:] = 1
    rollout.terminated[1, 1] = rollout.truncated[1, 2] = True
    value, next_value = torch.full((3, 3, 1), 2.0), torch.full((3, 3, 1), 4.0)
    advantage = estimate_advantages(rollout, value, next_value, discount=0.5, decay=0.5)
    # Each error is 1 + 0.5 * 4 - 2 = 1, except for the fall's 1 - 2. A quarter carries back.
    expected = [[1.3125, 1.25, 1], [0.75, -1, 1], [1.25, 1, 1]]
    assert advantage[..., 0].T.tolist() == expected
