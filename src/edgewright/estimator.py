"""The scikit-learn face."""

import contextlib
from typing import Any, Self

import numpy as np

try:
    from sklearn.base import BaseEstimator
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError("GraphLearner needs scikit-learn 1.6 or later: pip install scikit-learn") from error

from edgewright.api import fit
from edgewright.data.labels import ALL_NODES, IDENTIFIERS, label_name, numeric_labels
from edgewright.data.numbers import numbers, without_polars
from edgewright.numerics.arrays import Floats, padded
from edgewright.recipes.composing import COMMON_SETTINGS, Method, compose, nested_settings
from edgewright.registry.names import PARTS, get_registry

#: These may hold data, and not settings of a recipe.
_OF_ROWS = "covariates", "sample_weight"


class GraphLearner(BaseEstimator):  # type: ignore[misc]
    """Any method or recipe as a scikit-learn covariance estimator.

    The parameters are those of `ew.fit`, and None leaves one to the method. `settings` holds all the others: a
    plugin's own, edge rules, `transform`, and nested ones such as `penalty__strength`. `set_params` puts those there.

    After fitting, `precision_`, `covariance_` and `location_` follow the input's columns, with zeros in the matrices
    for an empty or constant one, or a covariate. `edges_` and `outliers_` are the edge table and the rejected rows,
    and `result_` is the whole Fit.
    """

    def __init__(
        self,
        method: Method = "auto",
        *,
        lambda1: Any = None,
        lambda2: float | None = None,
        eta: float | None = None,
        gamma: float | None = None,
        kappa: float | None = None,
        nu: float | None = None,
        epsilon: float | None = None,
        fdr: float | None = None,
        covariates: Any = None,
        series: bool | None = None,
        sample_weight: Any = None,
        model: Any = None,
        weighting: Any = None,
        penalty: Any = None,
        solver: Any = None,
        selector: Any = None,
        mean: Any = None,
        scatter: Any = None,
        tol: float | None = None,
        settings: dict[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.lambda1 = lambda1
        self.lambda2 = lambda2
        self.eta = eta
        self.gamma = gamma
        self.kappa = kappa
        self.nu = nu
        self.epsilon = epsilon
        self.fdr = fdr
        self.covariates = covariates
        self.series = series
        self.sample_weight = sample_weight
        self.model = model
        self.weighting = weighting
        self.penalty = penalty
        self.solver = solver
        self.selector = selector
        self.mean = mean
        self.scatter = scatter
        self.tol = tol
        self.settings = settings

    def fit(self, X: Any, y: Any = None) -> Self:
        table = self._table(X, ensure_min_samples=2, ensure_min_features=2)
        self.result_ = result = fit(table, self.method, **self._given())
        place = {name: k for k, name in enumerate(getattr(self, "feature_names_in_", range(self.n_features_in_)))}
        kept = [place[node] for node in result.nodes]
        self.precision_, self.covariance_ = (padded(m, kept, len(place)) for m in (result.matrix, result.covariance))
        self.location_ = np.fmax.reduce(numbers(table)[0])
        self.location_[kept] = result.location
        self.outliers_ = result.outlier_rows
        return self

    @property
    def edges_(self) -> Any:
        check_is_fitted(self)
        return self.result_.edges

    def get_precision(self) -> Floats:
        check_is_fitted(self)
        return self.precision_

    def score_samples(self, X: Any) -> Floats:
        """The Gaussian log-density of each row."""
        check_is_fitted(self)
        return np.asarray(self.result_.score(self._table(X, reset=False)))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-density of the rows, as scikit-learn's covariance estimators give."""
        return float(self.score_samples(X).mean())

    def mahalanobis(self, X: Any) -> Floats:
        """The squared Mahalanobis distance of each row."""
        check_is_fitted(self)
        return np.asarray(self.result_.distances(self._table(X, reset=False)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep=False)
        if not deep or not isinstance(self.settings, dict | None):
            return params
        return {**self._nested(self._given()), **(self.settings or {}), **params}

    def set_params(self, **params: Any) -> Self:
        """A setting can have two names, such as `lambda1` and `penalty__strength`. The last one to change it wins."""
        others = {name: params.pop(name) for name in list(params) if name not in self._get_param_names()}
        if not others and (not isinstance(self.settings, dict) or "settings" in params):
            return super().set_params(**params)  # type: ignore[no-any-return]
        method, before, implied = self.method, self.get_params(), self._nested(self._named_settings())
        super().set_params(**params)
        named = get_registry().claims("method", self.method) if others and isinstance(self.method, str) else []
        known = {*COMMON_SETTINGS, *(name for entry in named for name in entry.settings)}
        for name in others:
            if name not in known and name.partition("__")[0] not in PARTS:
                raise ValueError(f"Invalid parameter {name!r} for {self!r}. It takes {sorted(self.get_params())}.")
        now = self._nested(self._named_settings())
        moved = {
            name for name in now if name in implied and self.method is method and not _same(now[name], implied[name])
        }
        # What `get_params` merely reported is no choice of the user's, and must not outlast the next change.
        others = {
            name: value for name, value in others.items() if name not in moved or not _same(value, before.get(name))
        }
        kept = {
            name: value for name, value in (self.settings or {}).items() if name not in moved or "settings" in params
        }
        if others or len(kept) < len(self.settings or {}):
            self.settings = {k: v for k, v in (kept | others).items() if k not in now or not _same(v, now[k])} or None
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _given(self) -> dict[str, Any]:
        return {**self._named_settings(), **(self.settings or {})}

    def _named_settings(self) -> dict[str, Any]:
        named = {name: getattr(self, name) for name in self._get_param_names() if name not in ("method", "settings")}
        return {name: value for name, value in named.items() if value is not None}

    def _nested(self, settings: dict[str, Any]) -> dict[str, Any]:
        # scikit-learn allows any value here, and leaves it to `fit` to object.
        with contextlib.suppress(ValueError, TypeError):
            return nested_settings(compose(self.method, {k: v for k, v in settings.items() if k not in _OF_ROWS}))
        return {}

    def _table(self, X: Any, **options: Any) -> Any:
        """A frame keeps its index and its columns of dates and categories, which the mean may need."""
        frame = without_polars(X)
        if labelled := hasattr(frame, "iloc") and any(kind.kind not in "biuf" for kind in getattr(frame, "dtypes", ())):
            validate_data(self, frame, skip_check_array=True, reset=options.get("reset", True))
        else:
            values = np.asarray(validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", **options))
        if not hasattr(frame, "iloc") and not hasattr(self, "feature_names_in_"):
            return values
        import pandas as pd

        table = (
            frame.copy(deep=False)
            if labelled
            else pd.DataFrame(values, getattr(frame, "index", None) if hasattr(frame, "iloc") else None, copy=False)
        )
        table.columns = getattr(self, "feature_names_in_", range(self.n_features_in_))
        # Plain numbers are all features, as scikit-learn has it, unless one of them names the subjects.
        names = list(table.columns)
        plain = not labelled and not any(
            each.is_label and label_name(names[each.place]) in IDENTIFIERS for each in numeric_labels(values, names)
        )
        table.attrs = {ALL_NODES: plain or getattr(frame, "attrs", {}).get(ALL_NODES)}
        return table


def _same(one: Any, other: Any) -> bool:
    return one is other or (np.ndim(one) == np.ndim(other) == 0 and bool(one == other))
