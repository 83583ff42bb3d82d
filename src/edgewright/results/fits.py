"""The result of a joint fit."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

from edgewright.results.fit import Fit
from edgewright.results.sharing import Shareable

if TYPE_CHECKING:
    import pandas as pd


class Fits(Shareable, dict[Hashable, Fit]):
    """A mapping from each group's label to its Fit. All have the same nodes and recipe."""

    @property
    def edges(self) -> "pd.DataFrame":
        """One row for each edge of any group: `source`, `target`, `n_groups`, and each group's weight or 0.

        The edges that most groups share come first, and then the strongest.
        """
        import pandas as pd

        weights = [fit.edges.set_index(["source", "target"])["weight"] for fit in self.values()]
        table = pd.concat(weights, axis=1, keys=range(len(self))).fillna(0.0)
        ranks = pd.DataFrame({"n_groups": (table != 0).sum(axis=1), "strength": table.abs().sum(axis=1)})
        ranks = ranks.sort_values(["n_groups", "strength"], ascending=False)
        table = table.loc[ranks.index].set_axis(list(self), axis=1).reset_index(drop=True)
        return pd.concat([ranks[["n_groups"]].reset_index(), table], axis=1)

    @property
    def converged(self) -> bool | None:
        """None for an External method, for which nothing is claimed."""
        states = {fit.converged for fit in self.values()}
        return False if False in states else None if None in states else True

    def unwrapped(self) -> "Fit | Fits":
        """A table without groups is fitted as one group with the label None, and users get that group's Fit."""
        return self.get(None, self) if len(self) == 1 else self

    def by_group(self) -> "Fits":
        return self

    def summary(self) -> str:
        counts = self.edges.iloc[:, 2]
        everywhere = int((counts == len(self)).sum())
        shared = f"{everywhere} edges are in all {len(self)} groups, and {len(counts) - everywhere} in some."
        return "\n\n".join([*(f"{'Group':<10} {label}\n{fit.summary()}" for label, fit in self.items()), shared])
