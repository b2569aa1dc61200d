"""How sure one can be of a share that was counted."""

from typing import Any

import numpy as np

TWO_SIDED_95 = 1.959964


def wilson_interval(hits: Any, cases: Any, z: float = TWO_SIDED_95) -> tuple[Any, Any]:
    """Wilson's score interval for a share, on numbers or arrays. With no cases it is 0 to 1."""
    spread = z * np.sqrt(
        np.maximum(hits * (cases - hits), 0) / np.maximum(cases, 1e-300) + z**2 / 4
    )
    centre, total = hits + z**2 / 2, cases + z**2
    return np.maximum(centre - spread, 0) / total, np.minimum((centre + spread) / total, 1)
