"""How stable each edge is when the rows are resampled."""

import math
from collections.abc import Hashable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from edgewright.api import results, sample_tables
from edgewright.core.plan import Plan
from edgewright.data.samples import resample
from edgewright.data.table import Table
from edgewright.errors import EdgewrightError, NoSolutionError
from edgewright.fitting.planning import plan
from edgewright.fitting.run import Tables, run
from edgewright.parallel import check_jobs, local_workers, tracked
from edgewright.recipes.composing import Method
from edgewright.results.fit import Fit
from edgewright.results.fits import Fits
from edgewright.settings import check_number

if TYPE_CHECKING:
    import pandas as pd

EdgeWeights = dict[tuple[object, object, object], float]


@attrs.frozen(eq=False, repr=False)
class Stability:
    #: The fit to all rows.
    fit: Fit | Fits
    #: Every edge of any fit: `source`, `target`, its `weight` in `fit`, its `frequency` over the resamples, and the
    #: interval from `low` to `high` of its weight in them, where an absent edge counts as 0. With groups, `group` too.
    edges: "pd.DataFrame"
    resamples: int
    #: Why each resample that failed did so, by its number. These count in no frequency or interval.
    failures: dict[int, str]

    def summary(self) -> str:
        own = self.edges[self.edges["weight"] != 0]
        lines = [
            f"{self.resamples - len(self.failures)} of {self.resamples} resamples were fitted. "
            f"{(own['frequency'] >= 0.9).sum()} of the {len(own)} edges appear in at least 90% of them."
        ]
        return "\n".join(lines + [f"Resample {number} failed: {why}" for number, why in self.failures.items()])

    def write(self, folder: str | PathLike[str]) -> None:
        """Write the fit's report and tables, with each edge's stability."""
        from edgewright.results.folder import write_folder

        write_folder(self.fit, Path(folder), self.edges, remarks=self.summary().splitlines())

    def __repr__(self) -> str:
        return f"<Stability: {self.resamples} resamples, {len(self.failures)} failed>"


def bootstrap(
    data: Any,
    method: Method = "auto",
    *,
    groups: Any = None,
    resamples: int = 100,
    block: int = 1,
    level: float = 0.95,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Stability:
    """Repeat the whole fit, tuning included, on rows drawn with replacement, within each group if there are any.

    Args:
        data: As for `fit`.
        method: As for `fit`.
        groups: As for `fit`.
        resamples: How many tables to draw.
        block: For a time series, the length of the runs of consecutive rows that are drawn.
        level: The coverage of the intervals.
        seed: That of the draws.
        n_jobs: joblib's number of workers, which does not change the result.
        progress: Whether to show a bar.
        **settings: As for `fit`.

    Returns:
        The fit to all rows, with each edge's frequency and interval.
    """
    recipe, tables = plan(method, settings, has_rows=True), sample_tables(data, groups)
    resampling = Resampling(tables, recipe, resamples, block, level, seed)
    check_jobs("n_jobs", n_jobs)
    return resampling.run(results(tables, [recipe])[0], n_jobs, progress)


@attrs.frozen(eq=False)
class Resampling:
    """A bootstrap whose settings are checked, before any fit."""

    tables: Tables
    recipe: Plan
    resamples: int
    block: int = 1
    level: float = 0.95
    seed: int = 0

    def __attrs_post_init__(self) -> None:
        fewest = min(table.data.n_samples for table in self.tables.values())
        check_number("resamples", self.resamples, low=2, whole=True)
        check_number("block", self.block, low=1, high=fewest // 2 + 1, whole=True)
        check_number("level", self.level, high=1, above=True)
        check_number("seed", self.seed, whole=True)

    def run(self, fit: Fit | Fits, n_jobs: int | None, progress: bool) -> Stability:
        from joblib import Parallel, delayed

        count, given = self.resamples, (self.tables, self.recipe, self.block)
        jobs = (delayed(_fit_resample)(*given, (self.seed, number)) for number in range(count))
        with local_workers():
            answers = list(tracked(Parallel(n_jobs, return_as="generator")(jobs), "Resampling", count, progress))
        failures = {number: result for number, result in enumerate(answers) if isinstance(result, str)}
        if len(failures) == count:
            raise NoSolutionError(f"Every resample failed. {failures[0]}")
        graphs = [result for result in answers if not isinstance(result, str)]
        edges = _edge_table(_edge_weights(fit.by_group()), graphs, self.level)
        return Stability(fit, edges if isinstance(fit, Fits) else edges.drop(columns="group"), count, failures)


def _fit_resample(tables: Tables, recipe: Plan, block: int, seed: tuple[int, int]) -> EdgeWeights | str:
    """A failure is returned as its reason, since an exception would abort the other resamples."""
    rng, rows = np.random.default_rng(seed), []
    for n in (int(table.data.n_samples) for table in tables.values()):
        # The runs wrap around, so that the first and last rows are drawn as often as the others.
        firsts = rng.integers(n, size=math.ceil(n / block))
        rows.append((firsts[:, None] + np.arange(block)).ravel()[:n] % n)
    try:
        drawn = zip(tables.items(), resample([table.data for table in tables.values()], rows)[0], strict=True)
        (fits,) = run(
            {label: Table(data, t.columns, unobserved_pairs=t.unobserved_pairs) for (label, t), data in drawn}, [recipe]
        )
    except EdgewrightError as error:
        return str(error)
    return _edge_weights(fits) if fits.converged is not False else "It did not converge."


def _edge_weights(fits: Mapping[Hashable, Fit]) -> EdgeWeights:
    edges = ((label, edge) for label, fit in fits.items() for edge in fit.edges.iloc[:, :3].itertuples(index=False))
    return {(label, source, target): weight for label, (source, target, weight) in edges}


def _edge_table(whole: EdgeWeights, graphs: list[EdgeWeights], level: float) -> "pd.DataFrame":
    import pandas as pd

    pairs = list(dict.fromkeys(pair for graph in (whole, *graphs) for pair in graph))
    place, weights = {pair: k for k, pair in enumerate(pairs)}, np.zeros((len(pairs), len(graphs)))
    for column, graph in enumerate(graphs):
        weights[[place[pair] for pair in graph], column] = list(graph.values())
    low, high = np.quantile(weights, [(1 - level) / 2, (1 + level) / 2], axis=1)
    table = pd.DataFrame(pairs, columns=["group", "source", "target"]).assign(
        weight=[whole.get(pair, 0.0) for pair in pairs], frequency=(weights != 0).mean(axis=1), low=low, high=high
    )
    return table.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)
