import numpy as np
import pytest
from PIL import ImageColor
from scipy.spatial.distance import pdist

from topicexplorer.curation.colours import PALETTE

# What becomes of linear RGB, from Machado, Oliveira and Fernandes (2009).
SIGHT = {
    "normal": np.eye(3),
    "protanopia": [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
    "deuteranopia": [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
    "tritanopia": [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
}
TO_CONES = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
TO_OKLAB = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
JUST_NOTICEABLE = 0.02


@pytest.mark.parametrize("sight", SIGHT)
def test_the_first_twenty_colours_can_be_told_apart(sight):
    coded = np.array([ImageColor.getrgb(each) for each in PALETTE[:20]]).T / 255
    linear = np.where(coded > 0.04045, ((coded + 0.055) / 1.055) ** 2.4, coded / 12.92)
    seen = (TO_OKLAB @ np.cbrt(TO_CONES @ np.clip(SIGHT[sight] @ linear, 0, 1))).T
    assert pdist(seen).min() > 2 * JUST_NOTICEABLE and pdist(seen[:10]).min() > 3.5 * JUST_NOTICEABLE


def test_a_hundred_topics_each_have_their_own_colour():
    assert len(set(PALETTE)) == 100
