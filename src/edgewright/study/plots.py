"""A study's scores against the axis that it varies, with bands of one standard error."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edgewright.study.summary import AXES

_MARKERS = "osD^v<>PX*h"
_MOST_PANELS = 12
_SHARE = re.compile(r"(?<=share=)[\d.e-]+")


def figure(summary: pd.DataFrame, metrics: list[str], per_node: bool, wrap: int = 3) -> Figure:
    """A panel for each metric and each combination of the other axes."""
    table, axis = _with_position(summary, per_node)
    panels = list(table.groupby("panel", sort=False))[:_MOST_PANELS]
    columns = min(len(metrics), wrap)
    rows = math.ceil(len(metrics) / columns)
    methods = list(dict.fromkeys(zip(table["method"], table["tuning"], strict=True)))
    height = rows * (3.3 if axis else 1.2 + 0.25 * len(methods))
    drawn = Figure(figsize=(4.2 * columns + 2.8, height * len(panels)), dpi=110, layout="constrained")
    for (title, part), area in zip(panels, drawn.subfigures(len(panels), squeeze=False).ravel(), strict=True):
        area.suptitle(str(title), parse_math=False, fontsize=11)
        grid = area.subplots(rows, columns, squeeze=False, sharey=axis is None).ravel()
        for axes, metric in zip(grid, metrics, strict=False):
            (_curves if axis else _dots)(axes, part, metric, methods, axis)
            axes.grid(alpha=0.25)
        for axes in grid[len(metrics) :]:
            axes.set_visible(False)
        if axis:
            names = [_name(*method) for method in methods]
            # Labels are set afterwards, since matplotlib drops one that starts with an underscore.
            legend = grid[columns - 1].legend(
                grid[0].lines, ["x"] * len(names), loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False, fontsize=8
            )
            for text, name in zip(legend.get_texts(), names, strict=True):
                text.set(text=name, parse_math=False)
    return drawn


def _with_position(summary: pd.DataFrame, per_node: bool) -> tuple[pd.DataFrame, str | None]:
    """Add each row's place along the axis that varies, and the panel that it belongs to."""
    graph, samples, spoiled = summary["graph"], summary["samples"].astype(str) + " rows", summary["contamination"]
    shares, kinds = spoiled.map(_SHARE.findall), spoiled.map(lambda text: _SHARE.sub("x", text))
    if summary.groupby([axis for axis in AXES if axis != "samples"])["samples"].nunique().min() > 1:
        panel = graph + ", contamination: " + spoiled
        x = summary["samples"] / (summary["nodes"] if per_node else 1)
        return summary.assign(x=x, panel=panel), "samples per node" if per_node else "samples"
    if (shares.map(len) == 1).all() and kinds.nunique() < spoiled.nunique():
        panel = graph + ", " + samples + ", contamination: " + kinds
        return summary.assign(x=shares.map(lambda found: float(found[0])), panel=panel), "share x"
    return summary.assign(panel=graph + ", " + samples + ", contamination: " + spoiled), None


def _curves(axes: Axes, part: pd.DataFrame, metric: str, methods: list[tuple[str, str]], axis: str | None) -> None:
    for k, (method, _) in enumerate(methods):
        own = part[part["method"] == method].sort_values("x")
        mean, error = own[metric], own[f"{metric}_se"]
        axes.plot(own["x"], mean, markersize=4, linewidth=1.3, **_style(methods, k))
        axes.fill_between(
            own["x"], mean - error, mean + error, color=_style(methods, k)["color"], alpha=0.18, linewidth=0
        )
    axes.set(xlabel=axis, ylabel=metric.replace("_", " "), yscale=_scale(part[metric]))
    if part["x"].min() > 0 and part["x"].max() >= 8 * part["x"].min():
        axes.set_xscale("log")
        axes.set_xticks(ticks := part["x"].unique(), [f"{tick:.6g}" for tick in ticks])
        axes.xaxis.set_minor_locator(ticker.NullLocator())


def _dots(axes: Axes, part: pd.DataFrame, metric: str, methods: list[tuple[str, str]], _: str | None) -> None:
    for k, (method, _) in enumerate(methods):
        own = part[part["method"] == method]
        axes.errorbar(
            own[metric], [k], xerr=own[f"{metric}_se"].fillna(0), capsize=3, markersize=5, **_style(methods, k)
        )
    axes.set_yticks(range(len(methods)), [_name(*method) for method in methods], parse_math=False, fontsize=8)
    axes.set(xlabel=metric.replace("_", " "), xscale=_scale(part[metric]), ylim=(len(methods) - 0.5, -0.5))


def _name(method: str, tuning: str) -> str:
    name = method.removesuffix(tuning.replace("tuned", ","))
    return f"{name[:40]}{'…' * (len(name) > 40)} ({tuning})"


def _style(methods: list[tuple[str, str]], k: int) -> dict[str, Any]:
    """Labels that agree up to a comma are variants of one method, and share its colour."""
    families = [method.partition(",")[0] for method, _ in methods]
    family, variant = list(dict.fromkeys(families)).index(families[k]), families[:k].count(families[k])
    line = {"linestyle": ("-", "--", ":", "-.")[variant % 4], "fillstyle": "none" if variant else "full"}
    return {"color": colormaps["tab10"](family % 10), "marker": _MARKERS[family % len(_MARKERS)], **line}


def _scale(values: "pd.Series[float]") -> str:
    """Logarithmic for errors and times that span decades."""
    known = values[np.isfinite(values)]
    if not str(values.name).endswith(("error", "loss", "residual", "seconds")):
        return "linear"
    return "log" if len(known) and 0 < 40 * known.min() < known.max() else "linear"
