import numpy as np
import pandas as pd
import pytest

import edgewright as ew
from edgewright import models

import reference as ref


def test_true_edges_are_stable_and_false_ones_are_not(rng):
    edges = ew.bootstrap(ref.chain(500, 10, rng), resamples=40).edges
    real = edges["target"] - edges["source"] == 1
    assert real.sum() == 9
    assert edges.loc[real, "frequency"].min() > 0.9
    assert (edges.loc[~real, "frequency"] < 0.5).all()
    assert ((edges["low"] <= edges["weight"]) & (edges["weight"] <= edges["high"])).all()


def test_the_interval_has_the_width_that_theory_gives(rng):
    data = ref.chain(2000, 2, rng)
    edge = ew.bootstrap(data, ew.Recipe(models.Precision()), resamples=400).edges.iloc[0]
    assert edge["high"] - edge["low"] == pytest.approx(2 * 1.96 * (1 - 0.4**2) / np.sqrt(2000), rel=0.15)


def test_blocks_widen_the_interval_of_a_time_series(rng):
    data, recipe = np.repeat(ref.chain(60, 2, rng), 10, axis=0), ew.Recipe(models.Precision())
    plain, blocks = (ew.bootstrap(data, recipe, block=block).edges.iloc[0] for block in (1, 30))
    assert blocks["high"] - blocks["low"] > 2 * (plain["high"] - plain["low"])


def test_the_number_of_workers_does_not_matter(rng):
    data = ref.chain(100, 5, rng)
    one, two = (ew.bootstrap(data, "glasso", lambda1=0.1, resamples=6, n_jobs=jobs).edges for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two)


@pytest.mark.parametrize("method", ["auto", "auto-laplacian", "glasso"])
def test_resamples_of_awkward_tables_fit(method, rng):
    for data in ref.chain(43, 37, rng), np.c_[ref.chain(60, 5, rng), np.arange(60) < 2]:
        assert ew.bootstrap(data, method, resamples=20).failures == {}


def test_failures_are_counted_and_shown(rng):
    result = ew.bootstrap(ref.chain(16, 9, rng), "glasso", lambda1=0, resamples=30)
    assert 0 < len(result.failures) < 30
    assert "singular" in result.summary()
    assert (result.edges["frequency"] == 1).all()
