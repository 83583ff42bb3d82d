"""What a generator returns, and the rows that are drawn from it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from edgewright.data.labels import ALL_NODES
from edgewright.errors import PartError
from edgewright.numerics.arrays import Floats
from edgewright.study.metrics import spectrum

#: The rounding error of an eigenvalue, relative to the largest entry.
_ROUNDING = 1e-9


def _floats(given: Any) -> Floats:
    return np.asarray(given, float)


@attrs.frozen(eq=False)
class World:
    """One group's true graph, and how its rows come about. A generator may return the matrix alone."""

    #: The matrix that a fit is judged against. Its entries that are not zero are the true edges.
    truth: Floats = attrs.field(converter=_floats)
    #: From a number of rows and a random generator to the table. By default, independent Gaussian rows.
    rows: Callable[[int, np.random.Generator], Any] | None = None
    #: The precision matrix of those Gaussian rows, where it is not the truth, as with hidden factors.
    precision: Floats = attrs.field(default=attrs.Factory(lambda self: self.truth, takes_self=True), converter=_floats)
    #: From a number of rows to their dates, subjects or other covariates, by name.
    labels: Callable[[int], Mapping[str, Any]] | None = None

    def table(self, n_samples: int, rng: np.random.Generator) -> Any:
        """The rows as a fit takes them: with any labels, in a frame's index."""
        return labelled(self.draw(n_samples, rng), self.labels(n_samples) if self.labels else {})

    def draw(self, n_samples: int, rng: np.random.Generator) -> Floats:
        if self.rows is None:
            values, vectors = spectrum(self.precision)
            # The symmetric root does not depend on the signs that LAPACK gives the eigenvectors.
            root = vectors / np.sqrt(values) @ vectors.T
            return np.asarray(rng.standard_normal((n_samples, len(self.truth))) @ root)
        if np.shape(rows := self.rows(n_samples, rng)) != (n_samples, len(self.truth)):
            raise PartError(f"A World's rows have the shape {np.shape(rows)}, not {n_samples, len(self.truth)}.")
        return np.asarray(rows, float)


def labelled(values: Floats, labels: Mapping[str, Any]) -> Any:
    if not labels:
        return values
    import pandas as pd

    frame = pd.DataFrame(values, pd.MultiIndex.from_arrays(list(labels.values()), names=list(labels)))
    frame.attrs[ALL_NODES] = True
    return frame


def worlds_of(name: str, generated: Any) -> list[World]:
    """One for each group, checked."""
    several = (
        isinstance(generated, Sequence | np.ndarray)
        and len(generated)
        and (isinstance(generated[0], World) or np.ndim(generated[0]) == 2)
    )
    worlds = [each if isinstance(each, World) else World(each) for each in (generated if several else [generated])]
    shape = (max(2, *worlds[0].truth.shape[:1], 0),) * 2
    for world in worlds:
        symmetric = all(each.shape == shape and np.allclose(each, each.T) for each in (world.truth, world.precision))
        if not symmetric or (
            not world.rows and np.linalg.eigvalsh(world.precision)[0] < -_ROUNDING * world.precision.max()
        ):
            raise PartError(
                f"The generator {name!r} must return a symmetric, semidefinite matrix, a World, or several."
            )
    return worlds
