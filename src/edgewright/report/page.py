"""The report: one page with its data, its script and plotly.js inside it, so that it works offline."""

import math
import pprint
from collections.abc import Hashable, Mapping, Sequence
from importlib import resources
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
import pandas as pd

from edgewright.errors import SettingError
from edgewright.estimates.network import without_shrinkage
from edgewright.recipes.plain import recipe_to_dict
from edgewright.registry.versions import versions
from edgewright.report import colours, text
from edgewright.report.layout import layout

if TYPE_CHECKING:
    from edgewright.estimates.estimate import Estimate

#: The most that the page holds for each group. The files beside it hold everything.
MOST_EDGES, MOST_POINTS, MOST_LISTED = 30_000, 5000, 500


def page(
    fits: Mapping[Hashable, "Estimate"],
    stability: pd.DataFrame | None,
    title: str,
    remarks: Sequence[str],
    command: str | None,
) -> str:
    first, files = next(iter(fits.values())), resources.files(__package__)
    data = {
        "nodes": [str(node) for node in first.nodes],
        "positions": layout(fits.values()).round(4).tolist(),
        "groups": [_group(label, fit, stability) for label, fit in fits.items()],
        "weightName": "partial correlation" if first.recipe.model.weights_are_correlations else "weight",
        "colours": {name.lower(): getattr(colours, name) for name in ("POSITIVE", "NEGATIVE", "OTHER", "CATEGORIES")},
    }
    template = jinja2.Environment(autoescape=True).from_string((files / "page.html").read_text("utf-8"))
    return template.render(
        title=title,
        remarks=remarks,
        data=data,
        command=command or _python_call(first, None not in fits),
        versions=", ".join(f"{name} {number}" for name, number in versions().items()),
        style=(files / "page.css").read_text("utf-8"),
        script=(files / "page.js").read_text("utf-8"),
        library=(resources.files("plotly") / "package_data/plotly.min.js").read_text("utf-8"),
    )


def _python_call(fit: "Estimate", grouped: bool) -> str:
    recipe, has_rows = fit.recipe, len(fit.sample_weights) > 0
    try:
        written = pprint.pformat(recipe_to_dict(recipe), sort_dicts=False, width=100)
    except SettingError:
        written = repr(recipe)
    call = (
        "fit_covariance(covariance, n_samples, recipe"
        if not has_rows
        else "fit(data, recipe" + ", groups=groups" * grouped + ", sample_weight=weights" * fit.has_sample_weight
    )
    return f"recipe = {written}\new.{call})"


def _group(label: Hashable, fit: "Estimate", stability: pd.DataFrame | None) -> dict[str, Any]:
    heads, tails, weights = (each[:MOST_EDGES] for each in fit.edge_arrays)
    selection = fit.selection and {
        "criterion": fit.selection.criterion,
        "setting": fit.selection.setting,
        "chosen": fit.selection.value,
        "candidates": [[c.value, c.score, c.edges] for c in fit.selection.candidates if math.isfinite(c.score or 0)],
    }
    return {
        "label": None if label is None else str(label),
        "facts": list(text.facts(fit).items()),
        "notes": [*fit.notes, *["The fit has not converged, so do not rely on it."] * (fit.converged is False)],
        "remark": fit.selection and fit.selection.remark,
        "adjusted": fit.adjusted_for,
        "rowCount": float(fit.n_samples),
        "edgeCount": fit.n_edges,
        "edges": list(zip(heads.tolist(), tails.tolist(), _rounded(weights), strict=True)),
        "probabilities": _rounded(fit.edges["probability"][:MOST_EDGES]) if "probability" in fit.edges else None,
        "lagged": _lagged(fit),
        "community": fit.node_measures["community"].tolist(),
        "explained": _rounded((without_shrinkage(fit) or fit).node_measures["explained"]),
        "rows": _rows(fit),
        "outlierRows": _listed(fit.outlier_row_table.iloc[:, :-1]),
        "outlierCells": _listed(fit.outlier_cell_table),
        "selection": selection,
        "stability": None
        if stability is None
        else _stability(
            fit, stability if label is None else stability.loc[[each == label for each in stability["group"]]]
        ),
    }


def _lagged(fit: "Estimate") -> dict[str, Any]:
    sources, targets, lags, weights, chances = (each[:MOST_LISTED] for each in fit.lagged_arrays)
    edges = zip(sources.tolist(), targets.tolist(), _rounded(weights), lags.tolist(), _rounded(chances), strict=True)
    return {"count": len(fit.lagged_edges), "edges": list(edges)}


def _rows(fit: "Estimate") -> dict[str, Any] | None:
    """The rows' weights, relative to the median. A long table is thinned, the outliers and the others each evenly."""
    weights, flags = fit.sample_weights, fit.outlier_rows
    if not len(weights) or not (fit.recipe.weighting and fit.recipe.weighting.robust):
        return None
    kinds = np.flatnonzero(flags), np.flatnonzero(~flags & (weights > 0))
    rows = np.sort(np.concatenate([each[:: len(each) // MOST_POINTS + 1] for each in kinds]))
    table = fit.row_table(rows)
    numbered = table.columns[0] in ("line", "row") and table.dtypes.iloc[0].kind in "iu"
    return {
        "axis": table.columns[0] if numbered else "row",
        "places": table.iloc[:, 0].tolist() if numbered else rows.tolist(),
        "labels": [", ".join(map(str, row)) for row in table.iloc[:, int(numbered) :].to_numpy(object)],
        "weights": _rounded(weights[rows] / np.median(weights[weights > 0])),
        "flags": flags[rows].astype(int).tolist(),
    }


def _listed(table: pd.DataFrame) -> dict[str, Any]:
    rows = [
        [f"{c:.6g}" if isinstance(c, float) else str(c) for c in row] for row in table[:MOST_LISTED].to_numpy(object)
    ]
    return {"count": len(table), "columns": [str(name) for name in table.columns], "rows": rows}


def _stability(fit: "Estimate", table: pd.DataFrame) -> list[Any]:
    """For each of the fit's edges: its frequency, and its interval."""
    found = fit.edges.iloc[:MOST_EDGES, :2].merge(table, how="left", on=["source", "target"])
    return list(zip(*(_rounded(found[name]) for name in ("frequency", "low", "high")), strict=True))


def _rounded(values: Any) -> list[float | None]:
    return [float(f"{value:.4g}") if math.isfinite(value) else None for value in values]
