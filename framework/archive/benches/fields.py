"""The arrays on which the archive is compared with Blosc2."""

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float32]

# D2Q9: each direction's step in y and x, and its weight.
STEPS = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)]
WEIGHTS = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4


def smooth() -> Field:
    """64 MiB of waves, whose lengths share no period."""
    y, x = np.ogrid[0:1:4096j, 0:1:4096j]
    waves = np.sin(19.1 * x) * np.cos(13.7 * y) + 0.3 * np.sin(41.3 * x + 29.9 * y)
    return np.asarray(waves, np.float32)


def equilibrium(density: Field, uy: Field, ux: Field) -> Field:
    """The populations of fluid in equilibrium at this density and velocity."""
    rest = 1 - 1.5 * (ux * ux + uy * uy)
    along = [3 * (dy * uy + dx * ux) for dy, dx in STEPS]
    return np.stack([w * density * (rest + u + u * u / 2) for w, u in zip(WEIGHTS, along)])


def fluid(height: int = 512, width: int = 1024, steps: int = 800) -> Field:
    """The nine planes of a lattice Boltzmann flow past a disc, in a periodic box."""
    y, x = np.ogrid[:height, :width]
    solid = (y - 0.47 * height) ** 2 + (x - 0.3 * width) ** 2 < (height / 10) ** 2
    opposite = [STEPS.index((-dy, -dx)) for dy, dx in STEPS]
    one = np.ones((height, width), np.float32)
    state = equilibrium(one, 0 * one, np.float32(0.08) * one * ~solid)
    for _ in range(steps):
        density = state.sum(axis=0)
        uy, ux = np.tensordot(np.array(STEPS, np.float32).T, state, 1) / density
        bounced = state[:, solid][opposite]
        state += np.float32(1.7) * (equilibrium(density, uy, ux) - state)
        state[:, solid] = bounced
        for plane, step in zip(state, STEPS):
            plane[:] = np.roll(plane, step, (0, 1))
    assert np.isfinite(state).all(), "the flow blew up"
    return state


def make() -> dict[str, Field]:
    """Each array, by name. The fluid comes in both of the layouts that people use."""
    state = fluid()
    by_cell = np.ascontiguousarray(state.transpose(1, 2, 0))
    return {"smooth": smooth(), "fluid-by-plane": state, "fluid-by-cell": by_cell}
