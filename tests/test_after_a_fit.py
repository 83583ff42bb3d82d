"""A table that is given after a fit is matched by name and label, or refused."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import edgewright as ew
from edgewright.testing import Table

N = 200
FRAME = pd.DataFrame(Table(5, N, gaps=3).values, columns=list("abcde"))
FRAME.loc[[7, 150], "c"] = 40.0, -50.0
ORDER = np.random.default_rng(0).permutation(N)
NAMED = FRAME.assign(who=[f"s{k}" for k in range(N)])


@pytest.fixture(scope="module")
def cleaned():
    cleaned = ew.fit(FRAME).clean(FRAME)
    assert cleaned.c.abs().max() < 5
    return cleaned


@pytest.mark.parametrize("frame", [FRAME, FRAME.set_axis(pd.date_range("2024", periods=N, tz="CET")), NAMED])
@pytest.mark.parametrize("rows", [np.arange(N), ORDER, ORDER[:90]])
def test_rows_and_columns_in_another_order(frame, rows, cleaned, tmp_path):
    ew.fit(frame).write(tmp_path)
    fit, other = ew.load(tmp_path), frame.iloc[rows, ::-1].assign(extra="1 word")
    np.testing.assert_allclose(fit.clean(other)[list("abcde")], cleaned.iloc[rows])
    assert fit.clean(other).index.equals(other.index)
    whole = fit.expected(frame, fit.outlier_cells)[list("abcde")].iloc[rows]
    flags = pd.DataFrame(fit.outlier_cells, frame.index, frame.columns)
    for ignore in fit.outlier_cells, flags:
        np.testing.assert_allclose(fit.expected(other, ignore)[list("abcde")], whole)
    np.testing.assert_allclose(fit.score(other), fit.score(frame)[rows])


def test_a_column_of_labels_matches_rows_that_lost_their_index(cleaned):
    other = NAMED.iloc[ORDER].reset_index(drop=True)
    np.testing.assert_allclose(ew.fit(NAMED).clean(other)[list("abcde")], cleaned.iloc[ORDER])
    np.testing.assert_allclose(ew.fit(pl.from_pandas(NAMED)).clean(pl.from_pandas(other))[:, :5], cleaned.iloc[ORDER])


@pytest.mark.parametrize(
    "other",
    [
        FRAME.iloc[ORDER].reset_index(drop=True),
        FRAME.iloc[[150, 1, 2]].reset_index(drop=True),
        FRAME.to_numpy()[ORDER],
        np.roll(FRAME, 1, axis=1),
        FRAME + 1,
    ],
)
def test_rows_that_cannot_be_matched_are_refused_and_fill_takes_them(other):
    fit = ew.fit(FRAME)
    with pytest.raises(ew.InputError, match="use fill"):
        fit.clean(other)
    assert np.isfinite(np.asarray(fit.fill(other))).all()


def test_a_groups_own_rows_with_the_group_column_or_in_its_own_spelling():
    frame = FRAME.assign(site=["x", "y"] * (N // 2))
    fit, own = ew.fit(frame, groups="site")["y"], frame[frame.site == "y"]
    for table in own, own.reset_index(drop=True), own.rename(columns=str.upper):
        changed = (fit.clean(table) != table) & table.notna()
        assert np.argwhere(changed).tolist() == [[3, 2]]


@pytest.mark.parametrize(
    "labels",
    [
        pd.period_range("2020-01", periods=N, freq="M"),
        pd.period_range("2020Q1", periods=N, freq="Q-MAR"),
        pd.interval_range(0.0, periods=N, freq=0.5, closed="left"),
        pd.interval_range(pd.Timestamp("2020"), periods=N),
        pd.timedelta_range("1ns", periods=N, freq="h"),
        pd.date_range("2020", periods=N, freq="ns", tz="UTC"),
        pd.Index([datetime.time(k // 60, k % 60) for k in range(N)]),
        pd.Index([decimal.Decimal(k) / 10 for k in range(N)]),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_of_any_kind_come_back_from_a_saved_fit(labels, tmp_path):
    frame = FRAME.set_axis(labels).set_axis(labels[:5], axis=1)
    (fit := ew.fit({labels[0]: frame, labels[1]: frame})).save(tmp_path / "fit.npz")
    loaded = ew.load(tmp_path)[labels[1]]
    assert loaded.nodes == list(labels[:5])
    assert loaded.row_table(np.arange(N)).iloc[:, 0].tolist() == list(labels)
    pd.testing.assert_frame_equal(loaded.clean(frame[::-1]), fit[labels[1]].clean(frame)[::-1])


def test_the_same_rows_from_a_file_in_another_order(cleaned, tmp_path):
    NAMED.to_csv(tmp_path / "a.csv", index=False)
    NAMED.iloc[ORDER].to_csv(tmp_path / "b.csv", index=False)
    np.testing.assert_allclose(
        ew.fit(ew.read(tmp_path / "a.csv")).clean(ew.read(tmp_path / "b.csv")), cleaned.iloc[ORDER]
    )
