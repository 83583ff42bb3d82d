"""The study runner's own cost, and its gain from a second worker."""

import tempfile
import tomllib
from pathlib import Path

import edgewright as ew
from edgewright.study import Trial
from edgewright.study.design import design_of

from common import once, report

STUDY = """
graphs = [{ name = "erdos-renyi", nodes = 100 }]
samples_per_node = [5, 50]
contamination = "shift"
methods = ["auto-laplacian", { method = "gamma-pd-mc", lambda1 = 0.01 }, { method = "tlasso", lambda1 = 0.02 }]
repeats = 50
"""


def plain_loop(design):
    """The same draws, fits and scores, with no runner."""
    for scenario in design.scenarios:
        for repeat in range(design.repeats):
            (group,) = scenario.draw(design.seed, "test", repeat)
            for contestant in design.contestants:
                trial = Trial(ew.fit(group.values, contestant.candidates[0].recipe), **group.known)
                for metric in design.metrics.values():
                    metric(trial)


def run(rng):
    study = tomllib.loads(STUDY)
    plain_loop(design_of(study | {"repeats": 1}, Path()))
    plain = once(lambda: plain_loop(design_of(study, Path())))
    times = []
    for jobs in 1, 2:
        with tempfile.TemporaryDirectory() as folder:
            times.append(once(lambda jobs=jobs, folder=folder: ew.compare(study, folder, jobs=jobs, progress=False)))
    report(
        f"What the runner adds to a {plain:.0f} s loop, plots included", 100 * (times[0] / plain - 1), "%", at_most=5
    )
    report("Two workers", times[0] / times[1], "times one", at_least=1.7)
