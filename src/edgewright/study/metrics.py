"""Scores of a fit, computed outside the method. A metric returns None where a trial has nothing to judge it by."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from edgewright.numerics.arrays import Flags, Floats, Indices, padded

if TYPE_CHECKING:
    from edgewright.results.fit import Fit

REGISTERED = (
    *("f_score", "relative_error", "precision", "recall", "matthews", "kl_loss", "edges"),
    *("bad_rows_found", "good_rows_rejected", "bad_cells_found", "held_out_error", "held_out_log_density"),
)
#: An eigenvalue this small, relative to the largest, is zero.
_ROUNDING = 1e-11
LOWER_IS_BETTER = {"relative_error", "kl_loss", "good_rows_rejected", "held_out_error"}
HIGHER_IS_BETTER = set(REGISTERED) - LOWER_IS_BETTER - {"edges"}


@attrs.frozen(eq=False, slots=False)
class Trial:
    """One group's fit, and what is known of the answer. The nodes are the columns' numbers."""

    fit: "Fit"
    #: The true matrix, if the data were generated.
    truth: Floats | None = None
    #: A symmetric array of the true edges. By default, the truth's entries that are not zero.
    true_edges: Flags | None = attrs.field(
        default=attrs.Factory(lambda self: None if self.truth is None else self.truth != 0, takes_self=True)
    )
    #: What the contamination spoiled.
    bad_rows: Flags | None = None
    bad_cells: Flags | None = None
    #: Rows that the fit has not seen.
    held_out: Floats | None = None
    #: The table that they stand in, with its labels, and their places there.
    whole_table: Any = None
    held_rows: Indices | None = None

    def on_held_out(self, predict: Callable[[Any], Any]) -> Floats:
        """Apply one of the fit's methods to the held-out rows, each with its covariates and its past."""
        if self.whole_table is None or not self.fit.adjusted_for:
            return np.asarray(predict(self.held_out))
        return np.asarray(np.asarray(predict(self.whole_table))[self.held_rows])

    @cached_property
    def matrix(self) -> Floats:
        """The estimate, with zeros for any column that the fit left out."""
        return padded(self.fit.matrix, self.fit.nodes, len(self.fit.nodes) + len(self.fit.dropped))

    @cached_property
    def counts(self) -> tuple[int, int, int, int] | None:
        """The true and false positives, and the false and true negatives, on exact non-zeros off the diagonal."""
        if self.true_edges is None:
            return None
        pairs = np.triu_indices(len(self.matrix), 1)
        found, real = self.matrix[pairs] != 0, self.true_edges[pairs]
        tn, fn, fp, tp = map(int, np.bincount(2 * found + real, minlength=4))
        return tp, fp, fn, tn


def f_score(trial: Trial) -> float | None:
    """2tp / (2tp + fp + fn)."""
    if trial.counts is None:
        return None
    tp, fp, fn, _ = trial.counts
    return 2 * tp / (2 * tp + fp + fn) if tp + fp + fn else 1.0


def precision(trial: Trial) -> float | None:
    """The share of the edges found that are real."""
    return trial.counts and _share(trial.counts[0], trial.counts[1])


def recall(trial: Trial) -> float | None:
    """The share of the real edges that are found."""
    return trial.counts and _share(trial.counts[0], trial.counts[2])


def matthews(trial: Trial) -> float | None:
    """The correlation between the real edges and those found, or 0 if either graph is empty or complete."""
    if trial.counts is None:
        return None
    tp, fp, fn, tn = trial.counts
    return (tp * tn - fp * fn) / (math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) or 1.0)


def relative_error(trial: Trial) -> float | None:
    """The squared Frobenius error over the truth's squared norm."""
    return None if trial.truth is None else float(((trial.matrix - trial.truth) ** 2).sum() / (trial.truth**2).sum())


def kl_loss(trial: Trial) -> float | None:
    """The Kullback–Leibler divergence from the true Gaussian to the fitted one, on the true one's support."""
    if trial.truth is None or trial.fit.dropped or not trial.fit.is_definite:
        return None
    values, vectors = spectrum(trial.truth)
    if not np.allclose(vectors * values @ vectors.T, trial.truth):
        return None
    whitening = vectors * np.sqrt(values)
    variances = np.linalg.eigvalsh(whitening.T @ trial.fit.covariance @ whitening)
    # A Laplacian gives no variance to the level, so against a true precision the divergence is infinite.
    return (
        float((1 / variances + np.log(variances) - 1).sum() / 2) if variances[0] > _ROUNDING * variances[-1] else None
    )


def edges(trial: Trial) -> float:
    """The number of edges found."""
    return float(np.count_nonzero(np.triu(trial.matrix, 1)))


def bad_rows_found(trial: Trial) -> float | None:
    """The share of the spoiled rows that are flagged."""
    return None if trial.bad_rows is None else _mean(trial.fit.outlier_rows[trial.bad_rows])


def good_rows_rejected(trial: Trial) -> float | None:
    """The share of the other rows that are flagged."""
    flags = trial.fit.outlier_rows
    return _mean(flags if trial.bad_rows is None else flags[~trial.bad_rows])


def bad_cells_found(trial: Trial) -> float | None:
    """The share of the spoiled cells that are flagged."""
    return None if trial.bad_cells is None else _mean(trial.fit.outlier_cells[trial.bad_cells])


def held_out_error(trial: Trial) -> float | None:
    """The squared error in predicting each held-out cell from the rest of its row, over its column's variance."""
    if trial.held_out is None or not trial.fit.is_definite:
        return None
    errors = (trial.on_held_out(trial.fit.expected) - trial.held_out) ** 2
    varies = np.fmax.reduce(trial.held_out) > np.fmin.reduce(trial.held_out)
    return float(np.nanmean(errors[:, varies] / np.nanvar(trial.held_out[:, varies], axis=0)))


def held_out_log_density(trial: Trial) -> float | None:
    """The mean Gaussian log-density of the held-out rows, unless the fit is in normal scores."""
    if trial.held_out is None or trial.fit.transformed or not trial.fit.is_definite:
        return None
    return float(trial.on_held_out(trial.fit.score).mean())


def spectrum(truth: Floats) -> tuple[Floats, Floats]:
    """The positive eigenvalues, and their eigenvectors."""
    values, vectors = np.linalg.eigh(truth)
    kept = values > _ROUNDING * values[-1]
    return values[kept], vectors[:, kept]


def _share(hits: int, misses: int) -> float | None:
    return hits / (hits + misses) if hits + misses else None


def _mean(flags: Flags) -> float | None:
    return float(flags.mean()) if len(flags) else None
