"""Ways to spoil clean samples. Each returns a new table, and flags for its bad rows or bad cells, or None.

Below, s is the standard deviation of the clean entries, and g is standard normal noise.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from edgewright.numerics.arrays import Flags, Floats
from edgewright.settings import check_number

REGISTERED = ("none", "shift", "level", "cluster", "wide", "stuck", "cells", "gaps", "heavy_tails")
Spoiled = tuple[Floats, Flags | None]


def none(clean: Floats, rng: Generator) -> Spoiled:
    """The clean table."""
    return clean, None


def shift(clean: Floats, rng: Generator, share: float = 0.1) -> tuple[Floats, Flags]:
    """Rows with 5 + g added, as in the γ-PD-MC paper."""
    return _bad_rows(clean, rng, share, lambda rows, s, g: rows + (5 + g))


def level(clean: Floats, rng: Generator, share: float = 0.1) -> tuple[Floats, Flags]:
    """Rows s(U(5, 20) + 0.01g), with one level for each."""
    return _bad_rows(clean, rng, share, lambda rows, s, g: s * (rng.uniform(5, 20, (len(g), 1)) + 0.01 * g))


def cluster(clean: Floats, rng: Generator, share: float = 0.1) -> tuple[Floats, Flags]:
    """Rows within 0.1sg of one point 2sg."""
    return _bad_rows(clean, rng, share, lambda rows, s, g: s * (2 * rng.standard_normal(g.shape[1]) + 0.1 * g))


def wide(clean: Floats, rng: Generator, share: float = 0.1) -> tuple[Floats, Flags]:
    """Rows 2sg."""
    return _bad_rows(clean, rng, share, lambda rows, s, g: 2 * s * g)


def stuck(clean: Floats, rng: Generator, share: float = 0.1) -> tuple[Floats, Flags]:
    """Rows of zeros."""
    return _bad_rows(clean, rng, share, lambda rows, s, g: np.zeros_like(rows))


def cells(clean: Floats, rng: Generator, share: float = 0.05) -> tuple[Floats, Flags]:
    """Random cells moved by ±U(4, 10) of their column's standard deviation."""
    check_number("share", share, high=1)
    bad = rng.random(clean.shape) < share
    moves = rng.choice([-1, 1], clean.shape) * rng.uniform(4, 10, clean.shape) * np.nanstd(clean, axis=0)
    return clean + bad * moves, bad


def gaps(clean: Floats, rng: Generator, share: float = 0.1) -> Spoiled:
    """Random cells left empty."""
    check_number("share", share, high=1)
    return np.where(rng.random(clean.shape) < share, np.nan, clean), None


def heavy_tails(clean: Floats, rng: Generator, nu: float = 3.0) -> Spoiled:
    """Student-t rows with ν degrees of freedom, made from centred Gaussian ones."""
    check_number("nu", nu, above=True)
    return clean / np.sqrt(rng.chisquare(nu, (len(clean), 1)) / nu), None


def _bad_rows(
    clean: Floats, rng: Generator, share: float, make: Callable[[Floats, float, Floats], Floats]
) -> tuple[Floats, Flags]:
    check_number("share", share, high=1)
    bad, spoiled = rng.permutation(len(clean)) < round(share * len(clean)), clean.copy()
    spoiled[bad] = make(clean[bad], float(np.nanstd(clean)), rng.standard_normal((bad.sum(), clean.shape[1])))
    return spoiled, bad
