"""A fit in words."""

import html
from typing import TYPE_CHECKING

from edgewright.core.design import DesignedMean
from edgewright.errors import listing
from edgewright.settings import describe

if TYPE_CHECKING:
    import pandas as pd

    from edgewright.estimates.estimate import Estimate


def facts(fit: "Estimate") -> dict[str, str]:
    recipe, selection = fit.recipe, fit.selection
    lines = {
        "Graph": f"{len(fit.nodes)} nodes, {fit.n_edges} edges, from {fit.n_samples:.12g} rows",
        "Model": describe(recipe.model),
        "Weighting": describe(recipe.weighting),
        "Penalty": " + ".join(map(describe, recipe.penalty.terms)) or "none",
        "Scale": describe(recipe.transform),
        "Solver": type(recipe.solver).__name__,
    }
    lines |= {role.capitalize(): describe(part) for role in ("mean", "scatter") if (part := getattr(recipe, role))}
    if isinstance(recipe.mean, DesignedMean):
        del lines["Mean"]
    if fit.adjusted_for:
        lines = {"Graph": lines["Graph"], "Adjusted": f"for {fit.adjusted_for}"} | lines
    if len(chances := fit.lagged_arrays[-1]):
        lines["Lagged"] = (
            f"{len(chances)} from earlier rows, of which {1 - chances.mean():.0%} are expected to be false"
        )
    if fit.converged is None:
        lines = {name: lines[name] for name in ("Graph", "Model", "Scale")} | {"Fitted by": describe(recipe.selector)}
    if selection:
        failed = sum(candidate.failure is not None for candidate in selection.candidates)
        tried = f"{len(selection.candidates)} tried" + (f", {failed} failed" if failed else "")
        lines["Chosen"] = f"{selection.setting} {selection.value:.4g}, by {selection.criterion} ({tried})"
        if selection.remark:
            lines[""] = selection.remark
    if recipe.selector and recipe.penalty.terms:
        lines["Penalty"] += ", for the selector's start only"
    if fit.is_shrunken:
        lines["Weights"] = "shrunken by the penalty; fit.unshrunken, and the files of that name, have them without it"
    if fit.transformed:
        lines["Scale"] += f": the matrix is in normal scores for {listing(fit.transformed)}"
    if fit.n_gaps:
        lines["Missing"] = f"{fit.n_gaps} cells"
    if (cells := int(fit.outlier_cells.sum())) or (recipe.weighting and recipe.weighting.robust):
        singles = f" and {cells} single cells" if cells else ""
        lines["Set aside"] = f"{fit.outlier_rows.sum()} of {fit.n_samples:.12g} rows{singles}, as outliers"
    if fit.label_columns:
        lines["Labels"] = f"{listing(fit.label_columns, 20)}, not used as nodes"
    if fit.dropped:
        lines["Left out"] = f"the empty or constant columns {listing(fit.dropped, 20)}" + ", once adjusted" * bool(
            fit.adjusted_for
        )
    if fit.extras:
        lines["Extras"] = listing(fit.extras)
    if fit.converged is None:
        return lines | {"Optimality": "not checked, since the method is external"}
    lines["Converged"] = f"{'yes' if fit.converged else 'NO'} (residual {fit.residual:.1e})"
    return lines


def summary(fit: "Estimate") -> str:
    return "\n".join([*(f"{label:<10} {text}" for label, text in facts(fit).items()), *fit.notes])


def notebook_html(summary: str, edges: "pd.DataFrame") -> str:
    table = edges.head(10).to_html(index=False, float_format="{:.3g}".format, border=0, classes="tex2jax_ignore")
    return f"<pre>{html.escape(summary)}</pre>" + (f"<p>The strongest edges</p>{table}" if len(edges) else "")
