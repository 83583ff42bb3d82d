"""Input that is too large is refused at once, and large input is not copied."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import edgewright as ew
from edgewright.numerics import kernels
from edgewright.testing import Table

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9))
from edgewright.cli import main
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (200_000, "needs about 1,920 GB of memory, and the limit is 20,000 nodes"),
        (6000, "needs about 7.2 GB of memory"),
    ],
)
def test_a_table_the_wrong_way_round_under_a_memory_cap(columns, message, tmp_path, rng):
    np.savetxt(tmp_path / "wide.csv", rng.random((20, columns)), "%.2f", ",")
    command = [sys.executable, "-c", CAPPED, "fit", tmp_path / "wide.csv"]
    error = subprocess.run(command, capture_output=True, encoding="utf-8").stderr.splitlines()[-1]
    assert message in error
    assert "wrong way round" in error


def test_the_function_refuses_it_too():
    with pytest.raises(ew.InputError, match="200,000 columns needs about"):
        ew.fit(np.broadcast_to(1.0, (20, 200_000)))


@pytest.mark.parametrize("method", ["auto", "auto-laplacian", "glasso"])
def test_memory_mapped_rows_and_frames_are_copied_at_most_once(method, tmp_path):
    np.save(tmp_path / "rows.npy", Table(100, 60_000, outliers=500).values)
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    expected = ew.fit(np.array(mapped), method).matrix
    for table in mapped, pd.DataFrame(np.asfortranarray(mapped)):
        ew.fit(table[:500], method)
        tracemalloc.start()
        matrix = ew.fit(table, method).matrix
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 1.5 * mapped.nbytes
        np.testing.assert_allclose(matrix, expected, atol=1e-5)


def test_a_kernel_that_is_told_to_stop_does_so():
    hessian, values = np.full((50, 50), 0.999) + 0.001 * np.eye(50), np.zeros((2, 50))
    for own, stop in zip(values, (False, True), strict=True):
        given = np.arange(50.0), np.zeros(50), np.zeros(50, bool), own, 1e-9
        kernels.blocks.lasso(hessian, *given, np.array([stop]))
    finished, stopped = np.abs(values @ hessian - np.arange(50)).max(axis=1)
    assert finished < 1e-6 < 1 < stopped


def test_threads_do_not_change_the_fit():
    rows = Table(200, 10_500, outliers=300, gaps=2000).values
    with threadpool_limits(1):
        alone = ew.fit(rows)
    with threadpool_limits(2):
        np.testing.assert_array_equal(ew.fit(rows).matrix, alone.matrix)


def test_products_with_a_sparse_matrix_match_the_dense_ones():
    rows = Table(300, 333).values
    fit = ew.fit(rows, "tlasso", lambda1=0.6, nu=30)
    assert len(fit.edges) < 0.02 * 300 * 150
    weights = 1 / (30 + fit.distances(rows))
    np.testing.assert_allclose(fit.sample_weights, weights / weights.sum())
