"""Means, standard errors and paired differences, as a data frame and as tables for a paper."""

import json
import math
import re
from collections.abc import Callable, Iterator

import pandas as pd

AXES = ("graph", "nodes", "samples", "contamination")
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}
_LATEX |= {"|": "$|$", "±": r"$\pm$", "Δ": r"$\Delta$ ", "−": "$-$", "[": "{[}", "]": "{]}", "*": "{*}"}
_LATEX |= {sign: f"\\{sign}" for sign in "&%$#_{}"}
_LATEX |= {
    letter: f"$\\{name}$" for letter, name in zip("γλνηκ", ("gamma", "lambda", "nu", "eta", "kappa"), strict=True)
}


def summarise(results: pd.DataFrame, metrics: list[str], baseline: str) -> pd.DataFrame:
    """A difference is the method's score less the baseline's on the same data, where both have one."""
    keys, draw = [*AXES, "method", "tuning", "settings"], [*AXES, "repeat"]
    paired = results[draw].merge(results.loc[results["method"] == baseline, [*draw, *metrics]], how="left", on=draw)
    differences = (results[metrics] - paired[metrics]).add_suffix("_difference")
    counts = {"fits": results["seconds"].notna(), "failures": results["seconds"].isna()}
    counts["unconverged"] = results["status"] == "not converged"
    groups = (
        pd.concat([results[[*keys, *metrics]], differences], axis=1)
        .assign(**counts)
        .groupby(keys, sort=False, dropna=False)
    )
    scores = [column for name in metrics for column in (name, f"{name}_difference")]
    means, errors = groups[scores].mean(), groups[scores].sem().add_suffix("_se")
    order = [column for name in scores for column in (name, f"{name}_se")]
    return pd.concat([groups[list(counts)].sum(), pd.concat([means, errors], axis=1)[order]], axis=1).reset_index()


def markdown(summary: pd.DataFrame, metrics: list[str], baseline: str) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*\[\]<>|&$~#]|\b_|_\b)", r"\\\1", " ".join(text.split()))

    blocks = [escaped(_legend(baseline))]
    for title, (header, *rows) in _tables(summary, metrics, baseline, escaped):
        lines = (f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
        blocks += [f"## {title}", "\n".join(lines)]
    return "\n\n".join(blocks) + "\n"


def latex(summary: pd.DataFrame, metrics: list[str], baseline: str) -> str:
    def escaped(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(_LATEX))

    lines = [r"% Needs \usepackage{booktabs}."]
    for title, table in _tables(summary, metrics, baseline, escaped):
        header, *rows = (" & ".join(row) + r" \\" for row in table)
        lines += ["", r"\begin{table}[htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"]
        lines += [rf"\caption{{{title}. {escaped(_legend(baseline))}}}"]
        lines += [rf"\begin{{tabular}}{{ll{'r' * (len(table[0]) - 2)}}}", r"\toprule", header, r"\midrule", *rows]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def _legend(baseline: str) -> str:
    return f"Means ± standard errors. Δ is the paired difference from {baseline}."


def _tables(
    summary: pd.DataFrame, metrics: list[str], baseline: str, escaped: Callable[[str], str]
) -> Iterator[tuple[str, list[list[str]]]]:
    """For each scenario, a title and the cells of a table."""
    for (graph, _, samples, contamination), part in summary.groupby(list(AXES), sort=False):
        rows = [["method", "tuning", "fits", *(title for name in metrics for title in (name, "Δ")), "seconds"]]
        for row in part.to_dict("records"):
            fits = f"{row['fits']} of {row['fits'] + row['failures']}" if row["failures"] else f"{row['fits']}"
            cells = [
                row["method"],
                row["tuning"] + _values(row["settings"]),
                fits + f", {row['unconverged']} unconverged" * bool(row["unconverged"]),
            ]
            for name in metrics:
                cells.append(_estimate(row[name], row[f"{name}_se"]))
                difference = _estimate(row[f"{name}_difference"], row[f"{name}_difference_se"], "+")
                cells.append("" if row["method"] == baseline else difference)
            rows.append([*cells, f"{row['seconds']:.2g}" if row["fits"] else ""])
        title = f"{graph}, {samples} rows, contamination: {contamination}"
        yield escaped(title), [[escaped(cell) for cell in row] for row in rows]


def _values(settings: object) -> str:
    tuned = json.loads(settings) if isinstance(settings, str) else {}
    return "".join(f", {name}={value}" for name, value in tuned.items())


def _estimate(mean: float, error: float, sign: str = "") -> str:
    """Rounded to two digits of the error, but to at most four of the mean."""
    if not math.isfinite(mean):
        return "" if math.isnan(mean) else str(mean)
    if not error > 0:
        return f"{mean:{sign}.3g}".replace("-", "−")
    places = max(0, min(1 - math.floor(math.log10(error)), 3 - math.floor(math.log10(max(abs(mean), error)))))
    return f"{mean:{sign}.{places}f} ± {error:.{places}f}".replace("-", "−")
