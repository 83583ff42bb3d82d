"""From one group's rows to its regression: choose the covariates, check for a series, and study that."""

from collections.abc import Hashable

import numpy as np

from edgewright.extend import Flags, InputError, Mean, Preview, Samples, Scale, check_size, listing
from edgewright.means.intercept import Intercept
from edgewright.means.regression.building import Setup, of_covariates, of_series, without
from edgewright.means.regression.check import FEWEST_ROWS, Residuals, timeline_of
from edgewright.means.regression.coding import Covariate, beside_the_first, chosen
from edgewright.means.regression.curves import needed_curves
from edgewright.means.regression.links import MOST_LAGS
from edgewright.means.regression.static import determined, static_fit
from edgewright.means.regression.terms import Terms
from edgewright.means.regression.timeline import Order

#: In a series, a category of up to this many levels that changes from row to row takes columns, which can be lagged.
_MOST_LAGGED_LEVELS = 60
#: The further copies of the table that a fit holds at its peak, as measured.
_COVARIATE_COPIES, _SERIES_COPIES = 11, 20


def prepare(preview: Preview, names: tuple[Hashable, ...] | None, also: Mean, series: bool | None) -> Samples:
    """`series` is None to find out."""
    given, alike, first = preview.given, preview.model.ignores_level, None
    covariates = chosen(given.origin.labels, names, given.n_samples, preview.notes)
    if covariates or also != Intercept():
        check_size(given.n_samples, len(given.nodes), arrays=0, copies=_COVARIATE_COPIES)
        given = given.rows(_usable_rows(given, terms := _terms(covariates, given), preview.notes))
        shared = terms.of_labels(given, also)
        first = static_fit(
            Scale(curves=preview.scale.curves).forward(given.with_gaps()), shared, given.profile.discrete
        )
        if (lost := determined(given, shared, first)).any():
            return without(
                preview, lost, f"are determined by the covariates {listing(each.name for each in covariates)}"
            )
        residuals = Residuals(
            np.nan_to_num(first.residuals), given.gaps, 0.0, first.spreads, first.trusted, shared, alike
        )
    elif series is False:
        return given
    else:
        scaled, columns = preview.scaled, preview.scaled.profile
        residuals = Residuals(
            scaled.values, scaled.gaps, columns.centre, columns.spread, scaled.screening.central_rows, None, alike
        )

    timeline = (
        None
        if series is False
        else timeline_of(given, residuals, [each.name for each in covariates], known=bool(series))
    )
    if timeline is None and first is None:
        return given
    order = timeline.order(given.origin) if timeline else Order.independent(given.n_samples)
    if timeline and (count := np.count_nonzero(order.age)) < FEWEST_ROWS:
        raise InputError(
            f"A series needs at least {FEWEST_ROWS} rows that follow another, within a subject and with no long break "
            f"between, and there are {count}. Use series=False."
        )
    terms = _terms(covariates, given, order)
    shared = terms.of_labels(given, also).take(order.rows)
    curves = needed_curves(given, preview.scale, shared, order)
    setup = Setup(preview, given, curves, covariates, terms, shared, order)
    if timeline:
        check_size(given.n_samples, len(given.nodes), arrays=(MOST_LAGS + 1) ** 2, copies=_SERIES_COPIES)
        told = len(preview.notes)
        if len((found := of_series(setup, timeline)).nodes) > 1 or series:
            return found
        # Columns that all follow a rule, as in a designed experiment, are no series.
        del preview.notes[told:]
        return prepare(preview, names, also, series=False)
    return of_covariates(setup, first if len(curves) == len(preview.scale.curves) else None)


def _terms(covariates: list[Covariate], samples: Samples, order: Order | None = None) -> Terms:
    labels, n = samples.origin.labels, samples.n_samples

    def steady(each: Covariate) -> bool:
        changes = order is not None and order.changes(each.codes(labels, n)[order.rows]).any()
        return len(each.centre) > _MOST_LAGGED_LEVELS or not changes

    if (absorbed := next((each for each in covariates if each.levels is not None and steady(each)), None)) is None:
        return Terms(None, covariates)
    return Terms(absorbed, beside_the_first([absorbed, *(k for k in covariates if k is not absorbed)], labels, n))


def _usable_rows(samples: Samples, terms: Terms, notes: list[str]) -> Flags:
    """Those that have all their covariates, and are not alone in their level."""
    labels, n = samples.origin.labels, samples.n_samples
    lacking = {each.name: np.isnan(each.columns(labels, n)[:, 0]) for each in terms.covariates if each.levels is None}
    usable = ~np.any([np.zeros(n, bool), *lacking.values()], axis=0)
    if not usable.all():
        words = (
            f"{n - usable.sum()} of the {n} rows lack the covariates {listing(k for k in lacking if lacking[k].any())}"
        )
        if usable.sum() < len(lacking) + FEWEST_ROWS:
            raise InputError(f"{words}, which leaves too few. Fill those in, or leave them out.")
        notes.append(f"{words}, and got no weight.")
    levels, count = [k.codes(labels, n) for k in (terms.absorbed, *terms.covariates) if k and k.levels is not None], -1
    while count != (count := usable.sum()):
        for codes in levels:
            usable &= np.bincount(codes, usable)[codes] > 1
    if not usable.any():
        raise InputError("No two rows share their categories, so those would explain everything. Leave some out.")
    return np.asarray(usable)
