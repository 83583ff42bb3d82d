"""What a user can say about how a file is to be read."""

from collections.abc import Iterable
from typing import Any

import attrs

from edgewright.core.errors import SettingError, listing, unknown


def _words(given: Any) -> tuple[str, ...]:
    return tuple(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else (str(given),)


@attrs.frozen(kw_only=True)
class Options:
    #: The only columns to use, and those to leave out. A name may have the wildcards * and ?.
    columns: tuple[str, ...] = attrs.field(default=(), converter=_words)
    drop: tuple[str, ...] = attrs.field(default=(), converter=_words)
    #: The column that names each row's group.
    groups: str | None = None
    sheet: str | None = None
    #: Whether the table's first row holds names, and which mark its numbers have, where the file leaves doubt.
    header: bool | None = None
    decimal: str | None = None
    #: What marks a gap, beside the usual markers.
    gap: tuple[str, ...] = attrs.field(default=(), converter=_words)
    #: Whether the nodes are in the rows.
    transpose: bool = False
    log: bool = False
    log_returns: bool = False
    #: Whether the file holds a covariance or correlation matrix, of which one triangle will do.
    covariance: bool = False

    def __attrs_post_init__(self) -> None:
        for rivals in ("log", "log_returns", "covariance"), ("groups", "transpose", "covariance"):
            if len(given := [name for name in rivals if getattr(self, name)]) > 1:
                raise SettingError(f"The options {listing(given)} do not go together.")
        if self.decimal not in (None, ".", ","):
            raise SettingError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Options":
        for name in options.keys() - attrs.fields_dict(cls).keys():
            raise unknown("option for reading:", name, attrs.fields_dict(cls))
        return cls(**{name: value for name, value in options.items() if value is not None})
