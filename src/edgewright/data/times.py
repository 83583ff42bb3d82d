"""The labels that say when each row was taken."""

import re
import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgewright.data.labels import TIMES, dates_in, label_name
from edgewright.numerics.arrays import Floats

_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?")
#: Unlike a range such as 18-25, a date has three parts, or a whole year beside a month or a quarter.
_DATE = re.compile(
    r"(?i)\d{1,4}([-/.])\d\d?\1\d|\d{4}[-/]\d\d?$|\d\d?/\d{4}$|\d{4}-?q\d$|\d{8}($|t)"
    r"|(\w+,? )?(\d\d?[-. ]*)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-., ]*\d\d"
)
#: The share of a column's distinct texts that must be dates.
_MOSTLY = 0.8


def times_in(name: Hashable, labels: NDArray[Any], day_first: bool = False) -> Floats | None:
    """A column of dates in seconds, or one that counts time as it is, with NaN for a gap. None for any other."""
    if labels.dtype.kind in "mM":
        return np.asarray((labels - np.zeros(1, labels.dtype)) / np.timedelta64(1, "s"))
    if labels.dtype.kind in "iuf":
        if (dates := dates_in(numbers := labels.astype(float))) is not None:
            return times_in(name, dates)
        return numbers if label_name(name) in TIMES else None
    import pandas as pd

    # The first label shows what the column is, which spares a long column of names all further work.
    if (known := next((each for each in labels if np.all(pd.notna(each))), None)) is None:
        return None
    first = str(known).strip()
    counts = label_name(name) in TIMES and isinstance(known, str) and first.isdecimal()
    if not (counts or isinstance(known, pd.Period) or _TIME_OF_DAY.fullmatch(first) or _DATE.match(first)):
        return None
    codes, distinct = pd.factorize(labels)
    if counts:
        return times_in(name, np.append(pd.to_numeric(distinct, errors="coerce"), np.nan)[codes])
    if isinstance(distinct[0], pd.Period):
        found: Any = pd.PeriodIndex(distinct).to_timestamp()
    elif _TIME_OF_DAY.fullmatch(first):
        texts = pd.Index(distinct).astype(str).str.strip().str.replace(",", ".")
        found = pd.to_timedelta(texts.where(texts.str.count(":") > 1, texts + ":00"), errors="coerce")
    else:
        with warnings.catch_warnings():  # pandas remarks on each format that it has to guess.
            warnings.simplefilter("ignore")
            given = pd.Index(distinct).astype(str).str.strip() if isinstance(distinct[0], str) else distinct
            day_first = day_first and not first[:4].isdecimal()
            # The first date sets the format, and May is as much a short name as a full one.
            leading = given[[next((k for k, each in enumerate(given) if "may" not in str(each).lower()), 0)]]
            dates = pd.to_datetime(
                pd.Index(leading).append(pd.Index(given)), errors="coerce", utc=True, dayfirst=day_first
            )
            found = dates[1:].tz_localize(None)
    seconds = times_in(name, found.to_numpy())
    return None if seconds is None or np.isfinite(seconds).mean() < _MOSTLY else np.append(seconds, np.nan)[codes]
