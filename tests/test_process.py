"""Importing and fitting leave the process as they found it."""

import platform
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import attrs
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import edgewright as ew
from edgewright.data.limits import control_group_limits
from edgewright.testing import Table

LISTENERS = """
from numba.core import event
import edgewright as ew, numpy as np
ew.fit(np.random.default_rng(0).normal(size=(60, 4)))
assert not any(event._registered.values())
"""
# glibc maps a large block apart until it has freed a larger one.
ALLOCATOR = """
import ctypes, numpy as np, scipy.linalg, numba
class Statistics(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in "a b c mapped e f g h i j".split()]
(statistics := ctypes.CDLL(None).mallinfo2).restype = Statistics
from edgewright import fit
fit(np.random.default_rng(0).normal(size=(60, 4)))
before, block = statistics().mapped, np.empty(25 * 2**20, np.uint8)
assert statistics().mapped == before + 1
"""


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.parametrize("script", [LISTENERS, *[ALLOCATOR] * (platform.libc_ver() >= ("glibc", "2.33"))])
def test_no_listener_stays_and_the_allocator_is_not_steered(script):
    ew.fit(Table(4, 60).values)
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("first_to_end", [0, 1])
def test_two_fits_that_overlap_restore_the_threads(first_to_end):
    inside, go = [threading.Event() for _ in range(2)], [threading.Event() for _ in range(2)]

    @attrs.frozen
    class Waiting(ew.weightings.StudentT):
        def weigh(self, evidence):
            inside[k := int(self.nu) - 4].set()
            assert go[k].wait(60)
            return super().weigh(evidence)

    before, fits = blas_threads(), []
    with ThreadPoolExecutor(2) as pool:
        for k in range(2):
            fits.append(pool.submit(ew.fit, Table(4, 60).values, "glasso", lambda1=0.1, weighting=Waiting(4 + k)))
            assert inside[k].wait(60)
        for k in first_to_end, 1 - first_to_end:
            go[k].set()
            fits[k].result()
        assert blas_threads() == before


def test_fits_that_overlap_keep_the_users_own_limit():
    with threadpool_limits(2):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda seed: ew.fit(Table(5, 60, seed=seed).values), range(12)))
        assert blas_threads() == {2}


def test_a_limit_in_another_thread_works_after_a_fit():
    def limited():
        with threadpool_limits(1):
            return blas_threads()

    before = blas_threads()
    ew.fit(Table(4, 60).values)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(limited).result() == {1}
    assert blas_threads() == before


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": "7"}),
        ("0::/jobs/17/step", {"jobs/17/step/memory.max": "max", "jobs/17/memory.max": "7", "jobs/memory.max": "9"}),
        ("5:cpu,cpuacct:/a\n4:memory:/slurm/job", {"memory/slurm/job/memory.limit_in_bytes": "7"}),
        ("4:memory:/docker/host-only", {"memory/memory.limit_in_bytes": "7"}),
    ],
)
def test_the_memory_limit_of_a_control_group_is_seen(membership, files, tmp_path):
    for name, text in {"proc/self/cgroup": membership, **{f"sys/fs/cgroup/{k}": v for k, v in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert min(control_group_limits(tmp_path)) == 7
