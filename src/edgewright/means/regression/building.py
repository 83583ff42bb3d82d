"""The rows that the loop gets, with their regression."""

import math
from typing import cast

import attrs
import numpy as np

from edgewright.extend import Flags, Floats, Indices, InputError, Preview, Samples, Scale, keep_columns, listing
from edgewright.means.regression.coding import Covariate
from edgewright.means.regression.design import Regression
from edgewright.means.regression.filters import filtered, usual_lags
from edgewright.means.regression.forecasting import Conclusion, Past
from edgewright.means.regression.level import field_of, without_level
from edgewright.means.regression.scores import spreads_of
from edgewright.means.regression.shared import Projection, Shared
from edgewright.means.regression.static import Static, static_fit
from edgewright.means.regression.study import Study
from edgewright.means.regression.terms import Terms
from edgewright.means.regression.timeline import Order, Timeline
from edgewright.means.regression.words import doubts, in_words

#: Resampling needs about this many clusters to show their variance.
_FEWEST_CLUSTERS = 20
#: The degrees of freedom that a column's values must keep.
_FEWEST_FREE = 3
#: A column is determined if this share of its changes is unforeseen. Those with the second share are looked at.
_DETERMINED, _SUSPECT = 1e-4, 0.1


@attrs.frozen(eq=False)
class Setup:
    preview: Preview
    #: The rows that have their covariates, and the curves that their columns need.
    given: Samples
    curves: dict[int, tuple[Floats, Floats]]
    covariates: list[Covariate]
    terms: Terms
    #: The covariates' regressors, in that order.
    shared: Shared
    order: Order

    @property
    def values(self) -> Floats:
        """On their curves, in the order of time."""
        return Scale(curves=self.curves).forward(self.given.with_gaps(rows=self.order.rows))


def without(preview: Preview, lost: Flags, cause: str) -> Samples:
    """The answer that has some columns left out of the fit."""
    given = preview.given
    preview.notes.append(
        f"The columns {listing(given.nodes[k] for k in np.flatnonzero(lost))} {cause}, so they are left out."
    )
    return cast(Samples, keep_columns(given, np.flatnonzero(~lost)))


def of_covariates(setup: Setup, first: Static | None) -> Samples:
    given, shared = setup.given, setup.shared
    first = first or static_fit(setup.values, shared, given.profile.discrete)
    words = in_words(setup.covariates, None, None, setup.preview.given.n_samples - given.n_samples)
    design = _regression(setup, shared, np.empty((given.n_samples, 0)), np.empty(0, int))
    return _designed(
        setup.preview,
        given,
        attrs.evolve(design, opening=first.coefficients, conclusion=Conclusion(words, setup.terms)),
    )


def of_series(setup: Setup, timeline: Timeline) -> Samples:
    preview, given, order, values, field = setup.preview, setup.given, setup.order, setup.values, None
    sticky = _sticky(values, order) & ~given.profile.discrete
    if alike := preview.model.ignores_level:
        values = without_level(values, field := field_of(values))
    terms = attrs.evolve(setup.terms, span=float(order.times.max()) or 1.0)
    study = Study(values, terms, setup.shared, order, given.profile.discrete | sticky, preview.robust, alike)
    preview.notes.extend(doubts(given, study, bool(setup.covariates)))

    followed, back, (kept, unknown) = study.followed, np.argsort(order.rows), _of_use(study)
    places = back[kept[back]]
    if (lost := (study.seen & ~unknown)[kept].sum(axis=0) < _FEWEST_FREE).any():
        return without(preview, lost, "have too few values with a past")

    targets = np.r_[np.arange(values.shape[1]), study.links.ends[:, 1]]
    own = np.hstack([filtered(followed.past, study.filters, order), study.link_regressors(followed.past)])
    by_target = np.argsort(targets, kind="stable")
    design = _regression(setup, study.shared.take(places), own[np.ix_(places, by_target)], targets[by_target])
    cleaned = np.where(study.known, study.levels, followed.means) + study.shared.times(study.static)
    if (lost := _determined(design, study, cleaned, places)).any():
        return without(preview, lost, "are determined by the time or by earlier rows")
    reach = min(usual_lags(len(kept)), int(order.age.max()))
    words = in_words(setup.covariates, study, timeline, preview.given.n_samples - len(places))
    design = attrs.evolve(
        design,
        opening=design.fit(cleaned[places], study.weights[places]),
        rejected=~study.moving[places] & preview.robust & (study.moving.mean() > 1 / 2),
        discrete=sticky,
        ticks=(np.arange(len(kept)) + reach * np.cumsum(order.age == 0))[places],
        reach=reach,
        uncounted=1 - len(np.unique(design.shared.codes)) / len(places),
        conclusion=Conclusion(
            words, study.terms, Past(timeline, study.static, study.dynamics, study.tolerance, study.links, field)
        ),
    )
    return _designed(preview, given.rows(kept[back], unknown[back]), design)


def _sticky(values: Floats, order: Order) -> Flags:
    """A value that is mostly carried forward is as good as discrete: its few changes are no outliers."""
    changes = order.changes(values)
    return np.asarray(2 * np.count_nonzero(changes == 0, axis=0) > np.count_nonzero(~np.isnan(changes), axis=0))


def _of_use(study: Study) -> tuple[Flags, Flags]:
    """The rows to keep, and the cells that count as missing. Suspect ones stay, for the weighting to judge."""
    suspect_rows = (suspect := study.followed.suspect).mean(axis=1) > 1 / 2
    kept = (study.doubtful.mean(axis=1) <= 1 / 2) | (suspect_rows & (study.order.age > 0))
    kept &= np.bincount(study.shared.codes, kept)[study.shared.codes] > 1
    return kept, study.doubtful & ~suspect & ~suspect_rows[:, None]


def _determined(design: Regression, study: Study, values: Floats, places: Indices) -> Flags:
    """The columns with no innovations, such as a counter, or another column's copy from the row before."""
    changes = spreads_of(np.diff(values, axis=0), study.discrete)
    found = study.spreads < _SUSPECT * changes
    for column in np.flatnonzero(found & (study.spreads > _DETERMINED * changes)):
        known = study.known[places, column] & (study.followed.doubt[places, column] <= _DETERMINED)
        left = (values[places] - design.offsets(design.fit(values[places], 1.0 * known)))[known, column]
        found[column] = (
            known.any() and spreads_of(left[:, None], study.discrete[[column]])[0] < _DETERMINED * changes[column]
        )
    return np.asarray(found)


def _regression(setup: Setup, shared: Shared, own: Floats, targets: Indices) -> Regression:
    n, p, alike = len(own), len(setup.given.nodes), setup.preview.model.ignores_level
    within = n - len(np.unique(shared.codes))
    others = Projection(shared, np.ones(n)).rank + len(targets) / p * (not alike) if n else 0.0
    if within - others < 2:
        raise InputError(
            f"Only {n} rows are left for the {n - within + others:.0f} coefficients that each node's mean takes. "
            "Use fewer covariates, or series=False."
        )
    # The published methods take the residuals as they are.
    spreads = np.sqrt((1 - 1 / shared.sizes) * (1 - others / within)) if setup.preview.robust else np.ones(n)
    return Regression(
        curves=setup.curves,
        units=np.ones(p),
        opening=np.empty((0, p)),
        spreads=spreads,
        rejected=np.zeros(n, bool),
        discrete=np.zeros(p, bool),
        shared=shared,
        own=own,
        targets=targets,
        alike=alike,
        free=(within - others + 1) / n,
    )


def _designed(preview: Preview, samples: Samples, design: Regression) -> Samples:
    if samples.gaps is not None:
        # A cell that is alone in its level would be fitted exactly.
        counts = design.shared.members() @ (1.0 - samples.gaps)
        others = (1 - design.free) * samples.n_samples - len(np.unique(design.shared.codes))
        if (lost := np.maximum(counts - 1, 0).sum(axis=0) - others < _FEWEST_FREE).any():
            return without(preview, lost, "have too few values for what is adjusted for")
        samples = samples.rows(np.ones(samples.n_samples, bool), counts[design.shared.codes] == 1)
    return attrs.evolve(samples, origin=attrs.evolve(samples.origin, design=design, clusters=_clusters(design)))


def _clusters(design: Regression) -> Indices | None:
    """A small level is resampled whole, since its mean ties its rows together.

    A series goes in runs of n^(1/3) rows, which estimates a variance best (Hall, Horowitz and Jing, 1995).
    """
    shared, n = design.shared, len(design.spreads)
    whole = shared.sizes * _FEWEST_CLUSTERS <= n
    if design.ticks is None and not whole.any():
        return None
    runs = np.arange(n) if design.ticks is None else np.argsort(np.argsort(design.ticks)) // math.ceil(np.cbrt(n))
    return np.unique(np.where(whole, -1 - shared.codes, runs), return_inverse=True)[1]
