"""Running jobs in processes of their own, so that a fit that hangs or crashes costs one result and not the study."""

import contextlib
import json
import os
import subprocess
import sys

import cloudpickle

from edgewright.study.job import Job
from edgewright.study.store import Outcome

#: The workers of each run of a study in this process, which on a cluster is not the one that started the run.
_idle: dict[str, list["subprocess.Popen[bytes]"]] = {}
_started: dict[str, list["subprocess.Popen[bytes]"]] = {}


def run_job(run: str, job: Job) -> tuple[str, Outcome]:
    """joblib calls this in a thread, here or on a cluster. Each call borrows a worker."""
    try:
        worker = _idle.setdefault(run, []).pop()
    except IndexError:
        _started.setdefault(run, []).append(worker := _start())
    assert worker.stdin and worker.stdout  # noqa: PT018
    with contextlib.suppress(OSError):
        worker.stdin.write(cloudpickle.dumps(job))
        worker.stdin.flush()
    reply = worker.stdout.readline()
    if reply.startswith(b"{"):
        _idle.get(run, []).append(worker)
        return job.key, json.loads(reply)
    _stop(worker)
    if reply.startswith(b"Timeout"):
        reason = f"It passed the limit of {job.time_limit:g} s."
        return job.key, {"status": "timed out", "reason": reason, "limit": job.time_limit}
    return job.key, {"status": "lost", "reason": f"Its process ended with the status {worker.returncode}."}


def stop_workers(run: str) -> None:
    for worker in _started.pop(run, []):
        worker.kill()
    for worker in _idle.pop(run, []):
        _stop(worker)


def _start() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "edgewright.study.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        # Ctrl-C is for the study, which then stops its workers.
        start_new_session=True,
    )


def _stop(worker: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError), worker:
        # A worker that has closed its pipe needs a moment to exit with its own status.
        with contextlib.suppress(subprocess.TimeoutExpired):
            worker.wait(1)
        worker.kill()
