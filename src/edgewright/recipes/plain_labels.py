"""The label of a node, a row or a group as plain data, and back."""

import datetime
import decimal
import uuid
from collections.abc import Hashable
from typing import Any

import numpy as np


def label_to_plain(label: Hashable) -> Any:
    """One of a kind that is not listed here becomes its text."""
    value = label.item() if isinstance(label, np.number | np.bool_ | np.str_) and label.dtype.kind != "m" else label
    if value is None or isinstance(value, str | int | float):
        return value
    import pandas as pd

    match value:
        case tuple():
            return [label_to_plain(each) for each in value]
        case _ if pd.isna(value) is True:
            return None
        case datetime.datetime() | np.datetime64():
            return {"time": pd.Timestamp(value).isoformat()}
        case datetime.date():
            return {"date": value.isoformat()}
        case datetime.time():
            return {"time_of_day": value.isoformat()}
        case datetime.timedelta() | np.timedelta64():
            return {"duration": str(pd.Timedelta(value))}
        case pd.Period():
            return {"period": value.ordinal, "frequency": value.freqstr}
        case pd.Interval():
            return {"interval": label_to_plain((value.left, value.right)), "closed": value.closed}
        case decimal.Decimal():
            return {"decimal": str(value)}
        case uuid.UUID():
            return {"uuid": str(value)}
        case bytes():
            return {"bytes": value.hex()}
    return str(value)


def label_from_plain(label: Any) -> Any:
    if not isinstance(label, dict):
        return tuple(map(label_from_plain, label)) if isinstance(label, list) else label
    import pandas as pd

    match label:
        case {"time": str(text)}:
            return pd.Timestamp(text)
        case {"date": str(text)}:
            return datetime.date.fromisoformat(text)
        case {"time_of_day": str(text)}:
            return datetime.time.fromisoformat(text)
        case {"duration": str(text)}:
            return pd.Timedelta(text)
        case {"period": int(ordinal), "frequency": str(frequency)}:
            return pd.Period(ordinal=ordinal, freq=frequency)
        case {"interval": [left, right], "closed": closed}:
            return pd.Interval(label_from_plain(left), label_from_plain(right), closed)
        case {"decimal": str(text)}:
            return decimal.Decimal(text)
        case {"uuid": str(text)}:
            return uuid.UUID(text)
        case {"bytes": str(text)}:
            return bytes.fromhex(text)
    return label
