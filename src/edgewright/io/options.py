"""What a user can say about how a file is to be read."""

from collections.abc import Iterable
from typing import Any

import attrs

from edgewright.errors import SettingError, listing, unknown
from edgewright.settings import check_number

_MOST_SKIPPED = 10**7
_SHAPES = "long", "transpose", "covariance"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def _separator(given: str | None) -> str | None:
    return _SEPARATORS.get(given or "", given)


def _columns(given: Any) -> tuple[str, ...]:
    return _words(given.split(",") if isinstance(given, str) else given)


def _words(given: Any) -> tuple[str, ...]:
    return tuple(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else (str(given),)


@attrs.frozen(kw_only=True)
class Options:
    #: The only columns to use, and those to leave out. A name may have the wildcards * and ?.
    columns: tuple[str, ...] = attrs.field(default=(), converter=_words)
    drop: tuple[str, ...] = attrs.field(default=(), converter=_words)
    #: The column that names each row's group.
    groups: str | None = None
    #: Columns of numbers that describe the rows, such as covariates. They join the labels, and take no logarithm.
    labels: tuple[str, ...] = attrs.field(default=(), converter=_words)
    #: A workbook's sheet, a MATLAB file's matrix or an AnnData file's layer.
    sheet: str | None = attrs.field(default=None, converter=attrs.converters.optional(str))
    #: The lines above the header, and the rows to leave out at the end, in place of a guess.
    skip: int | None = None
    footer: int | None = None
    encoding: str | None = None
    separator: str | None = attrs.field(default=None, converter=_separator)
    #: Whether the table's first row holds names, and which mark its numbers have, where the file leaves doubt.
    header: bool | None = None
    decimal: str | None = None
    #: What marks a gap, beside the usual markers.
    gap: tuple[str, ...] = attrs.field(default=(), converter=_words)
    #: Whether the nodes are in the rows. By default, only where the format says so.
    transpose: bool | None = None
    #: For a table with one number in each row: the columns that name its sample, its node, and the number.
    long: tuple[str, ...] = attrs.field(default=(), converter=_columns)
    log: bool = False
    log_returns: bool = False
    #: Whether the file holds a covariance or correlation matrix, of which one triangle will do.
    covariance: bool = False

    def __attrs_post_init__(self) -> None:
        for rivals in ("log", "log_returns", "covariance"), ("groups", "transpose", "covariance"), _SHAPES:
            if len(given := [name for name in rivals if getattr(self, name)]) > 1:
                raise SettingError(f"The options {listing(given)} do not go together.")
        if self.decimal not in (None, ".", ","):
            raise SettingError(f"The decimal mark is '.' or ',', not {self.decimal!r}.")
        if self.separator is not None and (
            len(self.separator) != 1 or self.separator in '"\r\n' or not self.separator.isascii()
        ):
            raise SettingError(f"The separator is one plain character, 'tab' or 'space', not {self.separator!r}.")
        if self.long and len(self.long) < 3:
            raise SettingError(
                "--long takes the columns of the sample, the node and the value, as in date,ticker,price."
            )
        for name in "skip", "footer":
            check_number(name, getattr(self, name) or 0, high=_MOST_SKIPPED, whole=True)
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise SettingError(f"Unknown encoding {self.encoding!r}. Try one such as cp1250, cp1251 or gbk.") from None

    @classmethod
    def of(cls, options: dict[str, Any]) -> "Options":
        for name in options.keys() - attrs.fields_dict(cls).keys():
            raise unknown("option for reading:", name, attrs.fields_dict(cls))
        return cls(**{name: value for name, value in options.items() if value is not None})
