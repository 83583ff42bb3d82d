"""From a file to a table of numbers with labelled rows."""

import contextlib
import re
import warnings
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd

from edgewright.data.labels import ALL_NODES, label_name, names_rows, numeric_labels
from edgewright.data.limits import check_size
from edgewright.data.numbers import frame_numbers
from edgewright.data.words import place_of
from edgewright.errors import EdgewrightError, InputError, listing
from edgewright.io.choosing import chosen, matches, named_in_full, refuse_repeats
from edgewright.io.formats import open_source
from edgewright.io.logarithms import logarithms, refuse_repeated_dates
from edgewright.io.long_form import point_out_long_form, widened
from edgewright.io.options import Options
from edgewright.io.source import Doubt, Source
from edgewright.io.square import square
from edgewright.io.text import NOT_TEXT
from edgewright.io.totals import summary_rows
from edgewright.io.trimming import blank_columns, without_footer

_SAMPLED_ROWS = 100
#: What a table of genes says about them in numbers.
_ANNOTATION = re.compile(
    r"(?i)chr(om(osome)?)?|start|end|stop|pos(ition)?|(gene.?|effective.?)?length|width"
    r"|(start|end).?pos\w*|entrez\w*|gc(.?content)?|base.?mean|total|sum|mean|average"
)


@attrs.frozen(eq=False)
class Reading:
    #: The numbers. The index holds each row's line in the file, and then its labels.
    table: pd.DataFrame
    #: Each row's group, if a column for them was named.
    groups: "pd.Series[Any] | None"
    #: What was read, and what was left out. A Doubt among them deserves a warning.
    remarks: tuple[str, ...]


def read(path: str | PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a file as `edgewright fit` does, with a warning wherever it is ambiguous.

    Args:
        path: Delimited text, perhaps compressed; a workbook; or a Parquet, Feather, .npy, MATLAB, SPSS, Stata or
            AnnData file. "-" is the standard input.
        **options: The command's options for its input, such as `drop="age"` or `log_returns=True`.

    Returns:
        The numbers, with dates and other labels in the index. `attrs["remarks"]` says what was read and left out.
    """
    reading = read_table(Path(path), Options.of(options))
    values = reading.table.to_numpy()
    try:
        values.flags.writeable = True
    except ValueError:  # The numbers still lie in the file.
        values = values.copy()
    table = pd.DataFrame(values, reading.table.index, reading.table.columns, copy=False)
    if reading.groups is not None:
        table = table.assign(**{options["groups"]: reading.groups.array})
    table.attrs = {ALL_NODES: True, "remarks": tuple(map(str, reading.remarks))}
    for remark in reading.remarks:
        if isinstance(remark, Doubt):
            warnings.warn(f"{path}: {remark}", stacklevel=2)
    return table


def read_table(path: Path, options: Options) -> Reading:
    try:
        source = open_source(path, options)
        if source.transposed and options.transpose is None and not (options.groups or options.covariance):
            options = attrs.evolve(options, transpose=True)
        reader = _Reader(source, options, list(source.remarks))
        table, groups = reader.by_rows() if options.transpose or options.covariance else reader.by_columns()
        table = logarithms(table, groups, options, reader.remarks)
    except EdgewrightError as error:
        raise type(error)(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(f"{path}: {NOT_TEXT}") from None
    table.attrs[ALL_NODES] = True
    groups = None if groups is None else groups.loc[table.index.get_level_values(0)].set_axis(table.index)
    return Reading(table, groups, tuple(reader.remarks))


@attrs.define
class _Reader:
    source: Source
    options: Options
    remarks: list[str]
    names: list[str] = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        self.names = [name or f"column {k + 1}" for k, name in enumerate(self.source.names)]

    def by_columns(self) -> tuple[pd.DataFrame, "pd.Series[Any] | None"]:
        """A table whose rows are samples, and their groups."""
        options = self.options
        grouping = [] if options.groups is None else matches(self.names, options.groups, "column for the groups:")[:1]
        table, labels, groups = self._long(grouping) if options.long else self._wide(grouping)
        found = pd.Series([] if groups is None else groups.dropna().unique(), dtype=str)
        if len(alike := found[found.str.casefold().duplicated(keep=False)]):
            self.remarks.append(f"The groups {listing(alike)} differ only in letter case, and are kept apart.")
        if options.log_returns:
            refuse_repeated_dates(labels, groups)
        if len(labels.columns):
            self.remarks.append(f"Used as row labels, and not as nodes: {listing(labels.columns, 20)}.")
            table = table.set_axis(_index_of(labels))
        return table, groups

    def by_rows(self) -> tuple[pd.DataFrame, None]:
        """A table whose rows are nodes: one to be transposed, or a covariance."""
        options, remarks = self.options, self.remarks
        cells, wanted = self._cells([0], range(len(self.names)))
        first, dropped = wanted[0], Options(drop=options.drop)
        if options.transpose:
            # A column that is left out need not hold numbers.
            rows = [
                *cells[first].astype("string").str.strip().fillna(""),
                *(f"{cells.index.name} {k}" for k in cells.index),
            ]
            rows += [str(name) for k in wanted[1:] if cells[k].dtype.kind == "O" for name in cells[k]]
            picked, left = (set(chosen(self.names, each, [], rows)) for each in (options, dropped))
            wanted = [k for k in wanted if k in picked or (k == first and k in left)]
        table, places = self._numbers(cells, wanted)
        named = next((k for k in places if k == first or cells[k].dtype.kind == "O"), None)
        named = first if named is None and first not in wanted else named
        names = [f"{cells.index.name} {line}" for line in cells.index]
        if named is not None:
            names = [
                line if pd.isna(name) else str(name).strip() for line, name in zip(names, cells[named], strict=True)
            ]
        if options.covariance:
            table = square(table, None if named is None else names)
            return table.iloc[(kept := chosen(list(table.columns), options, remarks)), kept], None
        kept = chosen(names, options, remarks, self.names)
        refuse_repeats([names[k] for k in kept], "Row names")
        remarks.append(
            f"It is transposed{'' if named is None else f', with the nodes named by {self.names[named]!r}'}."
        )
        if unused := [self.names[k] for k in places if k != named]:
            remarks.append(f"Taken for annotations, and not for samples: {listing(unused, 20)}.")
        if odd := [name for name in table.columns if _ANNOTATION.fullmatch(name)]:
            remarks.append(Doubt(f"{listing(odd)} count as samples. If they describe the nodes, use --drop."))
        return pd.DataFrame(table.to_numpy().T, table.columns.rename("column"), names).iloc[:, kept], None

    def _wide(self, grouping: list[int]) -> tuple[pd.DataFrame, pd.DataFrame, "pd.Series[Any] | None"]:
        names, options = self.names, self.options
        wanted = [k for k in chosen(names, options, self.remarks) if k not in grouping]
        aside = [k for name in options.labels if (k := place_of(name, names)) is not None and k not in grouping]
        wanted = sorted({*wanted, *aside})
        check_size(0, len(wanted))
        refuse_repeats([names[k] for k in wanted], "Column names")
        cells, wanted = self._cells(grouping, wanted)
        table, places = self._numbers(cells, wanted)
        # Columns that were not asked for can still label the rows.
        others = set(chosen(names, Options(drop=options.drop), [])) - {*wanted, *grouping} if options.columns else set()
        labels = cells[sorted([*places, *(k for k in others if _labels_rows(cells[k], names[k]))])]
        labels, groups = labels.rename(columns=names.__getitem__), cells[grouping[0]] if grouping else None
        if numbers := [names[k] for k in aside if names[k] in table]:
            labels, table = labels.join(table[numbers]), table.drop(columns=numbers)
        if len(labels.columns) and 1 < len(table) <= len(names) and set(labels.iloc[:, 0]) <= set(names):
            raise InputError("Its rows have the names of its columns. If it is a matrix, add --covariance --samples N.")
        for doubt, suspects in self.source.suspects.items():
            if odd := [name for name in suspects if name in table and name.casefold() not in named_in_full(options)]:
                self.remarks.append(Doubt(f"{listing(odd)} count as nodes, but {doubt}. If so, use --drop."))
        if groups is None:
            point_out_long_form(table, labels, self.remarks)
        described = labels if groups is None else labels.assign(**{names[grouping[0]]: groups})
        if options.footer is None and (summaries := summary_rows(table, described, self.remarks)).any():
            return table[~summaries], labels[~summaries], None if groups is None else groups[~summaries]
        return table, labels, groups

    def _long(self, grouping: list[int]) -> tuple[pd.DataFrame, pd.DataFrame, "pd.Series[Any] | None"]:
        names = self.names
        *samples, node, value = (matches(names, name, "column for --long:")[0] for name in self.options.long)
        keys = list(dict.fromkeys([*grouping, *samples]))
        if len({*keys, node, value}) < len(keys) + 2:
            raise InputError("--long needs different columns for the sample, the node and the value.")
        cells, columns = self._cells([*keys, node], range(len(names)))
        values, is_text = self._values(cells[[value]].set_axis([names[value]], axis=1))
        if is_text:
            raise InputError(
                f"The column {names[value]!r} holds no numbers. The order for --long is sample,node,value."
            )
        table, rows = widened(
            cells[keys].rename(columns=names.__getitem__), cells[node].rename(names[node]), values[:, 0]
        )
        # What is the same in all of a sample's lines describes the sample.
        others = [k for k in columns if k not in (*keys, node, value)]
        described = [k for k in others if cells[k].groupby(rows).nunique().max() <= 1]
        if unused := [names[k] for k in others if k not in described]:
            self.remarks.append(f"Left out of the long table: {listing(unused, 20)}.")
        labels = cells.loc[table.index, [k for k in (*samples, *described) if k not in grouping]]
        table = table.iloc[:, chosen(list(table.columns), self.options, self.remarks, names)]
        return (
            table,
            labels.rename(columns=names.__getitem__),
            cells.loc[table.index, grouping[0]] if grouping else None,
        )

    def _cells(self, texts: list[int], wanted: Iterable[int]) -> tuple[pd.DataFrame, list[int]]:
        """The cells without what surrounds the table, and those of the wanted columns that belong to it."""
        cells, footer = self.source.cells(texts), self.options.footer
        cells = without_footer(cells, self.remarks) if footer is None else cells.iloc[: max(len(cells) - footer, 0)]
        blank = blank_columns(cells, self.source.names, bool(self.options.columns), self.remarks)
        return cells, [k for k in wanted if k not in blank]

    def _numbers(self, cells: pd.DataFrame, wanted: list[int]) -> tuple[pd.DataFrame, list[int]]:
        """The wanted columns that hold numbers, and the places of the others."""
        options, given, asked = self.options, self.source.names, named_in_full(self.options)
        declared = [k for k in wanted if k in self.source.labels and self.names[k].casefold() not in asked]
        wanted = [k for k in wanted if k not in declared]
        frame = (cells if len(wanted) == len(given) else cells[wanted]).set_axis(
            [self.names[k] for k in wanted], axis=1
        )
        values, texts = self._values(frame)
        numeric, labels = np.delete(wanted, texts).tolist(), []
        if options.covariance:
            labels = [0] * (not texts and values.shape[1] == len(values) + 1)
        else:
            # Where other columns have names, the lack of one marks an index.
            headings = [(given if any(given) else self.names)[k] for k in numeric]
            if options.transpose and numeric[:1] == [0] and _names_the_nodes(values, headings[0]):
                headings[0] = ""
            for verdict in numeric_labels(values, headings):
                if (name := self.names[numeric[verdict.place]]).casefold() not in asked:
                    labels += [verdict.place] * verdict.is_label
                    if verdict.doubtful:
                        remedy = f"give --columns '*,{name}'" if verdict.is_label else f"give --drop {name!r}"
                        self.remarks.append(Doubt(verdict.doubt(name, remedy)))
        table = pd.DataFrame(values, frame.index, frame.columns.delete(texts), copy=False)
        places = sorted([*declared, *(wanted[k] for k in texts), *(numeric[k] for k in labels)])
        return table.iloc[:, np.setdiff1d(range(len(numeric)), labels)] if labels else table, places

    def _values(self, frame: pd.DataFrame) -> tuple[Any, list[int]]:
        options, commas = self.options, self.source.decimal_commas
        values, labels = frame_numbers(frame, gaps=options.gap, commas=commas, grouped=bool(options.decimal))
        for gap in options.gap:
            with contextlib.suppress(ValueError):
                values = np.where(values == float(gap.replace(",", ".")), np.nan, values)
        return values, labels


def _labels_rows(column: "pd.Series[Any]", name: str) -> bool:
    if column.dtype.kind not in "biuf":
        return True
    verdicts = numeric_labels(column.to_numpy(float, na_value=np.nan)[:, None], [name]) if label_name(name) else []
    return any(each.is_label and not each.doubtful for each in verdicts)


def _names_the_nodes(values: Any, heading: str) -> bool:
    """Whether a first column of whole numbers that all differ is unlike the samples beside it."""
    first, others = values[:, 0], values[:, 1:]
    distinct = not (first % 1).any() and len(np.unique(first)) == len(first)
    return distinct and bool(
        label_name(heading) or (others[:_SAMPLED_ROWS] % 1 > 0).mean() > 1 / 2 or names_rows(values)
    )


def _index_of(labels: pd.DataFrame) -> pd.MultiIndex:
    """The lines and the labels. pandas' own constructors would sort each, which takes longer than the reading."""
    coded: list[Any] = [(np.arange(len(labels)), labels.index)]
    for _, column in labels.items():
        # Rising dates are all different, which is much quicker to see than to look each one up.
        rising = column.dtype != object and column.dtype != "category" and not column.hasnans
        rising = rising and bool(np.all(column.array[1:] > column.array[:-1]))
        coded.append((coded[0][0], pd.Index(column)) if rising else pd.factorize(column))
    codes, levels = zip(*coded, strict=True)
    return pd.MultiIndex(levels, codes, names=[labels.index.name, *labels.columns], verify_integrity=False)
