"""Run the benchmarks on one thread: python benchmarks/run.py [NAME]... [--seed N]"""

import argparse
import importlib

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the threads are limited)
from threadpoolctl import threadpool_limits

NAMES = [
    "laplacian_speed",
    "precision_speed",
    "accuracy",
    "cells",
    "trust",
    "series",
    "joint",
    "plugins",
    "files",
    "studies",
    "scale",
    "startup",
    "everything",
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; by default, all")
parser.add_argument("--seed", type=int, default=1)
arguments = parser.parse_args()
with threadpool_limits(1):
    for name in arguments.names or NAMES:
        print(f"\n{name}")
        importlib.import_module(name).run(np.random.default_rng(arguments.seed))
