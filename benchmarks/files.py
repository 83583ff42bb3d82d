"""Reading a large file, and writing all the outputs of a large fit."""

import tempfile
from pathlib import Path

import pandas as pd

import edgewright as ew

from common import once, problem, report, seconds


def run(rng):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for rows, columns, dated in (52_000, 100, False), (450_000, 10, True), (5200, 1000, False):
            frame = pd.DataFrame(rng.standard_normal((rows, columns))).add_prefix("x")
            frame.set_axis(pd.date_range("2000-01-01", periods=rows, freq="min")).to_csv(
                folder / "big.csv", index=dated
            )
            ratio = seconds(lambda: ew.read(folder / "big.csv"), 3) / seconds(
                lambda: pd.read_csv(folder / "big.csv"), 3
            )
            report(f"Reading 100 MB, {columns} columns{' and dates' * dated}", ratio, "read_csv", at_most=1.3)
        data, fits = problem("Signed", 1000, 5000, rng, 0.003)[1], []
        ew.fit(data[:200, :10]).write(folder)
        fitting = once(lambda: fits.append(ew.fit(data)))
        report(
            "All the outputs of auto on Signed 1,000", once(lambda: fits[0].write(folder)) / fitting, "fits", at_most=1
        )
