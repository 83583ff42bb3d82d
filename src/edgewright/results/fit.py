"""The result of a fit."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import attrs

from edgewright.estimates.estimate import Estimate
from edgewright.report import text
from edgewright.results.sharing import Shareable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@attrs.frozen(eq=False, slots=False, repr=False, kw_only=True)
class Fit(Estimate, Shareable):
    """A learned graph. It keeps what it needs to know of the table, and not the table."""

    def plot(
        self,
        positions: Any = None,
        colours: Any = None,
        *,
        labels: bool | None = None,
        lagged: bool = True,
        ax: Any = None,
    ) -> "Axes":
        """Draw the graph with matplotlib.

        `positions` holds two coordinates for each node, and `colours` a colour, a number or a category. Each is a
        mapping, a frame or series indexed by node, or a sequence in the order of `nodes`. The `lagged` edges of a
        series are curved arrows, up to the strongest 300.
        """
        from edgewright.report.plot import plot

        return plot(self, positions, colours, labels, lagged, ax)

    def summary(self) -> str:
        """What was fitted, what was chosen, and what was set aside."""
        return text.summary(self)

    def by_group(self) -> dict[Hashable, "Fit"]:
        return {None: self}

    def __repr__(self) -> str:
        state = {True: "converged", False: "NOT converged", None: "external"}[self.converged]
        return f"<Fit: {len(self.nodes)} nodes, {self.n_edges} edges, {state}>"
