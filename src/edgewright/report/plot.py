"""A graph on matplotlib axes."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import is_color_like
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from edgewright.errors import SettingError, listing
from edgewright.report.colours import CATEGORIES, NEGATIVE, OTHER, POSITIVE
from edgewright.report.layout import layout

if TYPE_CHECKING:
    from edgewright.estimates.estimate import Estimate

_MOST_LABELS, _MOST_ARROWS = 60, 300


def plot(fit: "Estimate", positions: Any, colours: Any, labels: bool | None, lagged: bool, axes: Axes | None) -> Axes:
    p = len(fit.nodes)
    places = layout([fit]) if positions is None else np.array(_for_nodes(positions, fit.nodes, "positions"), object)
    if places.shape != (p, 2) or not np.isfinite(places := places.astype(float)).all():
        raise SettingError("positions needs two finite coordinates for each node.")
    shades = None if colours is None else _for_nodes(colours, fit.nodes, "colours")
    if axes is None:
        import matplotlib.pyplot as plt

        axes = plt.subplots(figsize=(9, 6.5), layout="constrained")[1]
    heads, tails, weights = fit.edge_arrays
    # The strongest edges are drawn last, on top.
    heads, tails, weights = heads[::-1], tails[::-1], weights[::-1]
    shares = np.abs(weights) / np.abs(weights).max(initial=1e-300)
    crowded = len(weights) > 500
    lines = LineCollection(
        list(np.stack([places[heads], places[tails]], axis=1)),
        colors=[
            (POSITIVE if w > 0 else NEGATIVE, 0.06 + 0.85 * share ** (1.5 if crowded else 0.4))
            for w, share in zip(weights, shares, strict=True)
        ],
        linewidths=0.3 + (2 if crowded else 4) * shares,
        zorder=1,
    )
    axes.add_collection(lines)
    if lagged:
        _draw_arrows(axes, places, fit)
    _draw_nodes(axes, places, shades, fit)
    if labels or (labels is None and p <= _MOST_LABELS):
        for node, place in zip(fit.nodes, places, strict=True):
            above = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
            axes.annotate(str(node), place, fontsize=8, parse_math=False, **above)  # type: ignore[arg-type]
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.07)
    axes.set_axis_off()
    return axes


def _draw_arrows(axes: Axes, places: Any, fit: "Estimate") -> None:
    """One for each pair's strongest lag. It bends, clear of the edge and of any arrow back."""
    strongest = np.flatnonzero(~fit.lagged_edges.duplicated(["source", "target"]))[:_MOST_ARROWS]
    sources, targets, _, weights, _ = (each[strongest] for each in fit.lagged_arrays)
    for source, target, weight in zip(sources, targets, weights, strict=True):
        share = abs(weight / weights[0])
        style = {"color": POSITIVE if weight > 0 else NEGATIVE, "alpha": 0.25 + 0.65 * share, "linewidth": 0.4 + share}
        shape = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.25", "mutation_scale": 10, "shrinkB": 6}
        axes.add_patch(FancyArrowPatch(places[source], places[target], zorder=1, **style, **shape))  # type: ignore[arg-type]


def _draw_nodes(axes: Axes, places: Any, shades: list[Any] | None, fit: "Estimate") -> None:
    style: dict[str, Any] = {"s": np.clip(14_000 / len(places), 12, 110), "edgecolors": "white", "linewidths": 0.6}
    if shades is None:
        shades = [CATEGORIES[k - 1] if k <= len(CATEGORIES) else OTHER for k in fit.node_measures["community"]]
    if all(isinstance(shade, int | float | np.number) for shade in shades):
        axes.figure.colorbar(axes.scatter(places[:, 0], places[:, 1], c=shades, **style), ax=axes, shrink=0.6)
    elif all(is_color_like(shade) and not (isinstance(shade, str) and len(shade) < 3) for shade in shades):
        axes.scatter(places[:, 0], places[:, 1], c=shades, **style)
    else:
        kinds = list(dict.fromkeys(map(str, shades)))
        palette = dict(zip(kinds, CATEGORIES, strict=False))
        axes.scatter(places[:, 0], places[:, 1], c=[palette.get(str(shade), OTHER) for shade in shades], **style)
        palette |= {"others": OTHER} if len(kinds) > len(palette) else {}
        marks = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in palette.values()]
        legend = axes.legend(
            marks, ["x"] * len(marks), loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8
        )
        for entry, kind in zip(legend.get_texts(), palette, strict=True):
            entry.set(text=kind, parse_math=False)


def _for_nodes(given: Any, nodes: list[Hashable], name: str) -> list[Any]:
    """One item for each node. A name such as 101 also matches the node "101", as a file's header gives it."""
    if isinstance(given, pd.Series | pd.DataFrame):
        given = dict(zip(given.index, given.to_numpy().tolist(), strict=True))
    if isinstance(given, Mapping):
        by_text = {str(key): value for key, value in given.items()}
        if absent := [node for node in nodes if str(node) not in by_text]:
            raise SettingError(f"{name} lacks the nodes {listing(absent)}. Index it by the nodes' names.")
        return [by_text[str(node)] for node in nodes]
    items = [given] * len(nodes) if isinstance(given, str) else list(given)
    if len(items) != len(nodes):
        raise SettingError(f"{name} has {len(items)} entries, and there are {len(nodes)} nodes.")
    return items
