"""The image that the detectors are exported for, and run on."""

import numpy as np
from numpy.typing import NDArray


def make_image() -> NDArray[np.float32]:
    """Rectangles of seeded colours, with some noise."""
    random = np.random.default_rng(0)
    image = np.full((3, 360, 480), 0.5)
    for top, left, height, width in random.integers(20, [300, 420, 150, 150], (25, 4)):
        image[:, top : top + height, left : left + width] = random.random((3, 1, 1))
    return np.asarray(image + random.normal(0, 0.03, image.shape), np.float32)
