"""How stable each edge is when the rows are resampled."""

import math
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from edgewright.api import results, sample_tables
from edgewright.core.plan import Plan
from edgewright.data.beside import Beside
from edgewright.data.samples import Origin, Samples, resample
from edgewright.data.table import Table
from edgewright.errors import EdgewrightError, NoSolutionError
from edgewright.fitting.planning import plan
from edgewright.fitting.preparing import Tables, prepare
from edgewright.fitting.run import runs
from edgewright.inference.unshrunken import pair_weights
from edgewright.numerics import kernels
from edgewright.numerics.arrays import Flags, Floats, Indices, pair_count, pair_index
from edgewright.numerics.threads import threads_for
from edgewright.parallel import check_jobs, local_workers, tracked
from edgewright.recipes.composing import Method
from edgewright.results.fit import Fit
from edgewright.results.fits import Fits
from edgewright.settings import check_number

if TYPE_CHECKING:
    import pandas as pd

#: For each group and pair: whether it is an edge, and its unshrunken weight.
Draw = tuple[Flags, Floats]


@attrs.frozen(eq=False, repr=False)
class Stability:
    #: The fit to all rows.
    fit: Fit | Fits
    #: Every edge of any fit: `source`, `target`, its `weight` in `fit`, its `frequency` over the resamples, and the
    #: interval from `low` to `high` of its `draws`. With groups, `group` too.
    edges: "pd.DataFrame"
    #: For each row of `edges`, its weight without shrinkage or selection in each resample that was fitted.
    draws: "pd.DataFrame"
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
    block: int | None = None,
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
        block: The length of the runs of consecutive rows that are drawn. By default, subjects are drawn whole, a series
            in short runs, and other rows singly.
        level: The coverage of the intervals.
        seed: That of the draws.
        n_jobs: joblib's number of workers, which does not change the result.
        progress: Whether to show a bar.
        **settings: As for `fit`.

    Returns:
        The fit to all rows, with each edge's frequency and interval.
    """
    beside = Beside.taken_from(settings, data)
    tables = sample_tables(data, groups, recipe := plan(method, settings, has_rows=True), beside)
    resampling = Resampling(tables, recipe, resamples, block, level, seed)
    check_jobs("n_jobs", n_jobs)
    return resampling.run(results(tables, [recipe])[0], n_jobs, progress)


@attrs.frozen(eq=False)
class Resampling:
    """A bootstrap whose settings are checked, before any fit."""

    tables: Tables
    recipe: Plan
    resamples: int
    block: int | None = None
    level: float = 0.95
    seed: int = 0

    def __attrs_post_init__(self) -> None:
        fewest = min(table.data.n_samples for table in self.tables.values())
        check_number("resamples", self.resamples, low=2, whole=True)
        check_number("block", 1 if self.block is None else self.block, low=1, high=fewest // 2 + 1, whole=True)
        check_number("level", self.level, high=1, above=True)
        check_number("seed", self.seed, whole=True)

    def run(self, fit: Fit | Fits, n_jobs: int | None, progress: bool) -> Stability:
        from joblib import Parallel, delayed

        # Each row keeps its covariates and its past, and what the whole table showed of them is not asked again.
        prepared, count = prepare(self.tables, self.recipe), self.resamples
        tables = {k: attrs.evolve(t, data=d) for (k, t), d in zip(prepared.tables.items(), prepared.given, strict=True)}
        given = tables, self.recipe.replace(mean=prepared.mean), self.block
        jobs = (delayed(_fit_resample)(*given, (self.seed, number)) for number in range(count))
        with local_workers():
            answers = list(tracked(Parallel(n_jobs, return_as="generator")(jobs), "Resampling", count, progress))
        failures = {number: result for number, result in enumerate(answers) if isinstance(result, str)}
        if len(failures) == count:
            raise NoSolutionError(f"Every resample failed. {failures[0]}")
        draws = {number: result for number, result in enumerate(answers) if not isinstance(result, str)}
        return Stability(fit, *_edge_tables(fit, draws, self.level), count, failures)


def _fit_resample(tables: Tables, recipe: Plan, block: int | None, seed: tuple[int, int]) -> Draw | str:
    """A failure is returned as its reason, since an exception would abort the other resamples."""
    rng, p = np.random.default_rng(seed), len(next(iter(tables.values())).data.nodes)
    rows = [_drawn(each.data.origin, block, rng) for each in tables.values() if isinstance(each.data, Samples)]
    try:
        groups, columns = resample([table.data for table in tables.values()], rows)
        drawn = zip(tables.items(), groups, strict=True)
        (run,) = runs(
            {k: Table(data, t.columns, unobserved_pairs=t.unobserved_pairs) for (k, t), data in drawn}, [recipe]
        )
    except EdgewrightError as error:
        return str(error)
    if run.fits.converged is False:
        return "It did not converge."
    # A column that is constant in this resample has no edges.
    heads, tails = np.triu_indices(len(columns), 1)
    places = pair_index(columns[heads], columns[tails], p)
    present, weights = np.zeros((len(tables), pair_count(p)), bool), np.zeros((len(tables), pair_count(p)), np.float32)
    with threads_for(p):
        for k, (data, graph, scale) in enumerate(zip(run.groups, run.choice.outcome, run.scales, strict=True)):
            present[k, places[graph.point.edges]] = True
            weights[k, places] = pair_weights(data, run.choice.recipe, graph, scale.units)
    return present, weights


def _drawn(origin: Origin, block: int | None, rng: np.random.Generator) -> Indices:
    if block is None:
        return origin.rows_of(rng.integers(origin.n_clusters, size=origin.n_clusters))
    # The runs wrap around, so that the first and last rows are drawn as often as the others.
    firsts = rng.integers(n := len(origin.positions), size=math.ceil(n / block))
    return np.asarray((firsts[:, None] + np.arange(block)).ravel()[:n] % n)


def _edge_tables(fit: Fit | Fits, draws: dict[int, Draw], level: float) -> tuple["pd.DataFrame", "pd.DataFrame"]:
    import pandas as pd

    fits, frequency = fit.by_group(), np.mean([present for present, _ in draws.values()], axis=0)
    nodes, whole = pd.Index(next(iter(fits.values())).nodes, tupleize_cols=False), np.zeros(frequency.shape)
    for row, each in zip(whole, fits.values(), strict=True):
        row[pair_index(*each.edge_arrays[:2], len(nodes))] = each.edge_arrays[2]
    groups, pairs = np.nonzero((frequency > 0) | (whole != 0))
    order = np.lexsort((-np.abs(whole[groups, pairs]), -frequency[groups, pairs]))
    groups, pairs = groups[order], pairs[order]
    weights = pd.DataFrame({number: own[groups, pairs].astype(float) for number, (_, own) in draws.items()})
    # By Weibull's rule, a further draw falls between two quantiles as often as their levels say, even for few draws.
    low, high = np.quantile(weights.to_numpy(), [(1 - level) / 2, (1 + level) / 2], axis=1, method="weibull")
    heads, tails = kernels.pairs.ends_of(np.arange(pair_count(len(nodes))), len(nodes))
    table = {"group": pd.Index(list(fits), tupleize_cols=False)[groups]} if isinstance(fit, Fits) else {}
    table |= {"source": nodes[heads[pairs]], "target": nodes[tails[pairs]]}
    numbers = {"weight": whole[groups, pairs], "frequency": frequency[groups, pairs], "low": low, "high": high}
    return pd.DataFrame({**table, **numbers}), weights
