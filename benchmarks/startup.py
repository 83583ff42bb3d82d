"""The time to start, and the time to stop."""

import os
import signal
import subprocess
import sys
import tempfile
import time

import numpy as np

from common import once, problem, report, seconds


def python(*arguments, **variables):
    return subprocess.run([sys.executable, *arguments], env=os.environ | variables, check=True, capture_output=True)


def stopping_time(arguments, delay):
    command = [sys.executable, "-m", "edgewright", *arguments]
    heed = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL, preexec_fn=heed) as process:
        time.sleep(delay)
        assert process.poll() is None
        process.send_signal(signal.SIGINT)
        try:
            return once(lambda: process.wait(20))
        except subprocess.TimeoutExpired:
            process.kill()
            return 20


def run(rng):
    floor = seconds(lambda: python("-c", "import numpy, scipy.linalg"))
    for name, arguments in {
        "import edgewright": ("-c", "import edgewright"),
        "from edgewright import fit": ("-c", "from edgewright import fit"),
        "edgewright --help": ("-m", "edgewright", "--help"),
    }.items():
        report(name, seconds(lambda arguments=arguments: python(*arguments)) / floor, "numpy + scipy", at_most=1.5)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/small.csv", problem("Signed", 10, 200, rng, 0.3)[1], delimiter=",")
        small = "-m", "edgewright", "fit", f"{folder}/small.csv", "--out", f"{folder}/out"
        report("A small fit with all its outputs", seconds(lambda: python(*small)), "seconds", at_most=2)
        first = once(lambda: python(*small, NUMBA_CACHE_DIR=f"{folder}/cache"))
        report("The same as the very first run", first, "seconds", at_most=15)
        np.save(f"{folder}/large.npy", rng.standard_normal((3000, 3000)).cumsum(axis=1))
        methods = ["auto"], ["auto-laplacian"], ["glasso", "--set", "lambda1=0.1"], ["cgl", "--set", "lambda1=0"]
        waits = [stopping_time(["fit", f"{folder}/large.npy", "--method", *method], 6) for method in methods]
        report("The longest wait after Ctrl-C, at 3,000 nodes", max(waits), "seconds", at_most=5)
