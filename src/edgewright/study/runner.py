"""Running a study: tune on draws of their own, fit, and gather the rows."""

import contextlib
import functools
import json
import math
import uuid
import warnings
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from edgewright.parallel import check_jobs, cluster, tracked
from edgewright.study.comparison import OUTPUTS, Comparison, output_folder
from edgewright.study.contestants import Candidate, Contestant
from edgewright.study.design import COLUMNS, MEASURES, Design, design_of, read_design
from edgewright.study.draws import Scenario
from edgewright.study.fingerprint import fingerprint
from edgewright.study.job import Job
from edgewright.study.store import Outcome, Store
from edgewright.study.workers import run_job, stop_workers

Pairing = tuple[Scenario, Contestant]


def compare(
    study: str | PathLike[str] | Mapping[str, Any],
    out: str | PathLike[str] | None = None,
    *,
    jobs: int = -1,
    scheduler: str | None = None,
    progress: bool = True,
) -> Comparison:
    """Run a study.

    Args:
        study: A TOML file, or the same as a dictionary.
        out: A folder. Each fit is stored there as it finishes, a second call resumes, and the tables and plots follow.
        jobs: The number of workers, by default one for each core.
        scheduler: The address of a Dask cluster.
        progress: Whether to show a bar.

    Returns:
        The results of every fit, and their summaries.
    """
    design = design_of(study, Path()) if isinstance(study, Mapping) else read_design(Path(study))
    check_jobs("jobs", jobs)
    folder = None if out is None else Path(out)
    with cluster(scheduler) if scheduler else contextlib.nullcontext() as client:
        if folder:
            tuned = any(each.goal for each in design.contestants)
            output_folder(folder).check([name for name in OUTPUTS if tuned or name != "tuning.csv"], design.inputs)
            folder.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(Store(folder and folder / "fits.sqlite")) as store:
            run = _Run(design, store, jobs, progress)
            try:
                comparison = run.comparison()
            finally:
                stop_workers(run.name)
                if client and client.status == "running":
                    client.run(stop_workers, run.name, on_error="ignore")
    if folder:
        comparison.write(folder)
    return comparison


class _Run:
    def __init__(self, design: Design, store: Store, workers: int, progress: bool) -> None:
        self.design, self.store, self.workers, self.progress = design, store, workers, progress
        self.outcomes: dict[str, Outcome] = {}
        self.name, self.reused = uuid.uuid4().hex, 0
        self.key_of = functools.cache(fingerprint)

    def comparison(self) -> Comparison:
        design = self.design
        chosen, trials = self._tune()
        entries = [
            (scenario, repeat, each, chosen[scenario, each])
            for scenario in design.scenarios
            for repeat in range(design.repeats)
            for each in design.contestants
        ]
        jobs = [
            self._job(scenario, "test", repeat, candidate) if candidate else None
            for scenario, repeat, _, candidate in entries
        ]
        self._finish("Fitting", filter(None, jobs))
        rows = []
        for (scenario, repeat, each, candidate), job in zip(entries, jobs, strict=True):
            untuned = {
                "status": "failed",
                "reason": f"No candidate could be {each.tuning}. tuning.csv has the reasons.",
            }
            rows.append(self._row(scenario, repeat, each, candidate, self.outcomes[job.key] if job else untuned))
        return Comparison(design, self._table(rows), self._table(trials), self.reused)

    def _tune(self) -> tuple[dict[Pairing, Candidate | None], list[dict[str, Any]]]:
        """The candidate with the best mean score in each scenario. One that fails on any draw is out."""
        design, repeats = self.design, range(self.design.tuning_repeats)
        jobs = {
            (scenario, repeat, each, candidate): self._job(scenario, "tuning", repeat, candidate)
            for scenario in design.scenarios
            for repeat in repeats
            for each in design.contestants
            for candidate in (each.candidates if each.goal else ())
        }
        self._finish("Tuning", jobs.values())

        def best(scenario: Scenario, each: Contestant) -> Candidate | None:
            if each.goal is None:
                return each.candidates[0]
            outcomes = [[self.outcomes[jobs[scenario, k, each, one].key] for k in repeats] for one in each.candidates]
            losses = each.goal[1] * np.mean([[o.get(each.goal[0], math.nan) for o in own] for own in outcomes], axis=1)
            return None if np.isnan(losses).all() else each.candidates[np.nanargmin(losses)]

        chosen = {
            (scenario, each): best(scenario, each) for scenario in design.scenarios for each in design.contestants
        }
        return chosen, [self._row(*entry, self.outcomes[job.key]) for entry, job in jobs.items()]

    def _job(self, scenario: Scenario, purpose: str, repeat: int, candidate: Candidate) -> Job:
        design, draw = self.design, (self.design.seed, purpose, repeat)
        draw_key = self.key_of(self.key_of(scenario), draw)
        key = fingerprint(draw_key, self.key_of(candidate), self.key_of(*design.metrics.items()))
        return Job(key, draw_key, scenario, draw, candidate.recipe, design.metrics, design.time_limit)

    def _finish(self, task: str, jobs: Iterable[Job]) -> None:
        """Make sure that every job has an outcome."""
        waiting = {job.key: job for job in jobs}
        for key in list(waiting):
            if (stored := self.store.get(key)) and self._still_holds(stored):
                self.outcomes[key], self.reused = stored, self.reused + 1
                del waiting[key]
        if not waiting:
            return
        parallel = Parallel(self.workers, prefer="threads", batch_size=1, return_as="generator_unordered")
        running = parallel(delayed(run_job)(self.name, job) for job in waiting.values())
        try:
            for key, outcome in tracked(running, task, len(waiting), self.progress):
                self.outcomes[key] = outcome
                # A process can be killed from outside, so the next run tries a lost fit again.
                if outcome["status"] != "lost":
                    self.store.put(key, outcome)
        finally:
            # joblib warns of the tasks that an error leaves undone.
            with warnings.catch_warnings(action="ignore"):
                running.close()

    def _still_holds(self, stored: Outcome) -> bool:
        """The time limit is no part of a job's key, so that raising it repeats only the fits that ran out of time."""
        return bool(stored.get("seconds", 0) <= self.design.time_limit <= stored.get("limit", math.inf))

    def _row(
        self, scenario: Scenario, repeat: int, each: Contestant, candidate: Candidate | None, outcome: Outcome
    ) -> dict[str, Any]:
        settings = json.dumps(candidate.settings, default=repr) if candidate and candidate.settings else None
        names = {"repeat": repeat, "method": each.label, "tuning": each.tuning, "settings": settings}
        names["at_edge"] = (candidate and " ".join(each.at_edge(candidate))) or None
        return scenario.axes | names | outcome

    def _table(self, rows: list[dict[str, Any]]) -> pd.DataFrame:
        scores = [*self.design.metrics, *MEASURES]
        return pd.DataFrame(rows, columns=[*COLUMNS, *scores]).astype(dict.fromkeys(scores, float))
