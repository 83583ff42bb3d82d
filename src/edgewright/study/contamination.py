"""Ways to spoil clean samples."""

import numpy as np

from edgewright.core.arrays import Flags, Floats
from edgewright.core.errors import unknown

ROW_KINDS = ("shift", "level", "cluster", "wide", "stuck")


def spoil_rows(clean: Floats, kind: str, share: float, rng: np.random.Generator) -> tuple[Floats, Flags]:
    """Return a copy in which a share of the rows is bad, and which rows those are.

    With s the standard deviation of the clean entries and g standard normal noise: `shift` adds 5 + g, as in the
    γ-PD-MC paper; `level` is s(U(5, 20) + 0.01g) with one draw for each row; `cluster` is one point 2sg plus 0.1sg;
    `wide` is 2sg; and `stuck` is all zeros.
    """
    bad = rng.permutation(len(clean)) < round(share * len(clean))
    noise, spread = rng.standard_normal((bad.sum(), clean.shape[1])), clean.std()
    spoiled = clean.copy()
    match kind:
        case "shift":
            spoiled[bad] += 5 + noise
        case "level":
            spoiled[bad] = spread * (rng.uniform(5, 20, (len(noise), 1)) + 0.01 * noise)
        case "cluster":
            spoiled[bad] = spread * (2 * rng.standard_normal(clean.shape[1]) + 0.1 * noise)
        case "wide":
            spoiled[bad] = 2 * spread * noise
        case "stuck":
            spoiled[bad] = 0.0
        case _:
            raise unknown("kind of bad row", kind, ROW_KINDS)
    return spoiled, bad


def heavy_tails(clean: Floats, nu: float, rng: np.random.Generator) -> Floats:
    """Turn centred Gaussian rows into Student-t rows with ν degrees of freedom."""
    return np.asarray(clean / np.sqrt(rng.chisquare(nu, (len(clean), 1)) / nu))


def spoil_cells(clean: Floats, share: float, rng: np.random.Generator) -> tuple[Floats, Flags]:
    """Return a copy with random cells moved by ±U(4, 10) of their column's standard deviation, and which those are."""
    bad = rng.random(clean.shape) < share
    return clean + bad * rng.choice([-1, 1], clean.shape) * rng.uniform(4, 10, clean.shape) * clean.std(axis=0), bad


def leave_gaps(table: Floats, share: float, rng: np.random.Generator) -> Floats:
    return np.where(rng.random(table.shape) < share, np.nan, table)
