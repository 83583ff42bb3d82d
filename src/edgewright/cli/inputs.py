"""From the command's files to checked tables."""

from pathlib import Path
from typing import Any

from edgewright.api import covariance_tables, sample_tables
from edgewright.core.plan import Plan
from edgewright.data.beside import Beside
from edgewright.errors import InputError, SettingError
from edgewright.fitting.preparing import Tables
from edgewright.io.options import Options
from edgewright.io.read import read_table
from edgewright.io.source import Doubt
from edgewright.io.text import UNPACKERS


def read_tables(
    files: list[Path], options: Options, samples: list[int] | None, planned: Plan, weights: str | None
) -> tuple[Tables, list[str], list[str]]:
    """The tables by group, a sentence on what was read from each file, and what was ambiguous."""
    if options.groups and len(files) > 1:
        raise SettingError("Give either one file with --groups, or one file for each group.")
    if options.covariance != bool(samples) or (samples and len(samples) not in (1, len(files))):
        raise SettingError("--covariance goes with --samples N, the number of rows behind it: once, or for each file.")
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("The same file is given twice.")
    readings = [read_table(file, options) for file in files]
    stems = [Path(file.stem).stem if file.suffix.lower() in UNPACKERS else file.stem for file in files]
    labels = stems if len(set(stems)) == len(files) else list(map(str, files))
    data: Any = readings[0].table if len(files) == 1 else {k: r.table for k, r in zip(labels, readings, strict=True)}
    try:
        if samples:
            tables = covariance_tables(
                data, samples[0] if len(samples) == 1 else dict(zip(labels, samples, strict=True))
            )
        else:
            tables = sample_tables(data, readings[0].groups, planned, Beside(weights=weights))
    except InputError as error:
        raise InputError(f"{files[0]}: {error}" if len(files) == 1 else str(error)) from None
    sizes = ("{} rows and {} columns of numbers.".format(*reading.table.shape) for reading in readings)
    remarks = [" ".join([f"{f}: {size}", *r.remarks]) for f, size, r in zip(files, sizes, readings, strict=True)]
    doubts = [
        f"{f}: {each}" for f, r in zip(files, readings, strict=True) for each in r.remarks if isinstance(each, Doubt)
    ]
    return tables, remarks, doubts
