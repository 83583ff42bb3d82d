"""What every kind of file is turned into."""

from collections.abc import Callable, Collection, Mapping

import attrs
import pandas as pd


class Doubt(str):
    """A remark on something ambiguous, which names the option that settles it. The user is warned of it."""


@attrs.frozen(eq=False)
class Source:
    """A file whose columns' names are known, and whose cells can be read."""

    #: Empty where a column has none.
    names: list[str]
    #: From the columns to keep as text to the cells under numbered columns.
    cells: Callable[[Collection[int]], pd.DataFrame]
    decimal_commas: bool = False
    #: What the user should know of how it was read.
    remarks: tuple[str, ...] = ()
    #: Whether the format itself has the nodes in its rows.
    transposed: bool = False
    #: The columns that the format itself declares to be labels.
    labels: Collection[int] = ()
    #: Why the format suggests that some columns are no nodes, and their names.
    suspects: Mapping[str, Collection[str]] = attrs.Factory(dict)
