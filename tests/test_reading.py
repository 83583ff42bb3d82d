"""Formats, options and labels. test_files.py has the dialects of plain text."""

import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgewright as ew
from edgewright.testing import Table

FRAME = pd.DataFrame(Table(4, 80, outliers=2, gaps=3).values.round(6), columns=["a", "b b", "é", "d"])
DAYS = pd.date_range("2024-01-25", periods=80)


def assert_holds(table, frame=FRAME):
    assert list(table.columns) == list(frame.columns)
    np.testing.assert_allclose(table.to_numpy(), frame.to_numpy(), rtol=1e-12)


@st.composite
def saved_tables(draw):
    """A table, and the bytes of one of the ways to save it."""
    n, p = draw(st.integers(6, 70)), draw(st.integers(2, 6))
    name = st.text("abcXYZéß<>=,;'\" %", min_size=1, max_size=6).map(lambda text: " ".join(f"q{text}".split()))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    values = (rng.standard_normal((n, p)) * 10.0 ** rng.integers(-3, 6, p)).round(draw(st.integers(4, 9)))
    values[rng.integers(n, size=2), draw(st.integers(1, p - 1))] = np.nan
    frame = pd.DataFrame(values, columns=draw(st.lists(name, min_size=p, max_size=p, unique=True)))
    separator = draw(st.sampled_from(",;\t|"))
    label = draw(st.sampled_from([None, pd.RangeIndex(n), pd.date_range("2020-02-20", periods=n, name="when")]))
    text = (frame if label is None else frame.set_axis(label)).to_csv(
        sep=separator,
        decimal=draw(st.sampled_from(".,")),
        na_rep=draw(st.sampled_from(["", "NA", "NaN", "#N/A", "null", "-", "?"])),
        index=label is not None,
    )
    lines = text.splitlines()
    lines.insert(draw(st.integers(1, n)), draw(st.sampled_from(["", separator * (p - 1)])))
    lines = [
        *draw(st.sampled_from([[], ["Results for 2024"], ["A title", ""]])),
        *lines,
        *draw(st.sampled_from([[], ["EOF"]])),
    ]
    ending, encoding = (
        draw(st.sampled_from(["\n", "\r\n", "\r"])),
        draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])),
    )
    return frame, ending.join(lines).encode(encoding)


@settings(max_examples=200)
@given(saved=saved_tables())
def test_a_table_comes_back_however_it_was_saved(saved, tmp_path_factory):
    (path := tmp_path_factory.getbasetemp() / "round-trip.csv").write_bytes(saved[1])
    assert_holds(ew.read(path), saved[0])


def test_a_workbook_with_a_cover_sheet_a_title_and_dates(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["Our study"]}).to_excel(book, sheet_name="Cover")
        FRAME.set_axis(DAYS).rename(columns={"b b": "b\nb"}).to_excel(book, sheet_name="Data", startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "Measurements"
        (2 * FRAME).set_axis([101, 205, 307, 9], axis=1).to_excel(book, sheet_name="Twice", index=False)
    assert_holds(table := ew.read(path))
    assert table.index[0] == (4, "2024-01-25")
    assert "The sheet is 'Data'" in table.attrs["remarks"][0]
    assert_holds(ew.read(path, sheet="twice"), (2 * FRAME).set_axis(["101", "205", "307", "9"], axis=1))
    with pytest.raises(ew.SettingError, match="Did you mean 'Data'"):
        ew.read(path, sheet="Dat")


def test_parquet_and_npy(tmp_path):
    FRAME.set_axis(DAYS).assign(site="x").to_parquet(tmp_path / "table.parquet")
    np.save(tmp_path / "table.npy", FRAME.to_numpy())
    assert_holds(ew.read(tmp_path / "table.parquet"))
    assert_holds(ew.read(tmp_path / "table.npy"), FRAME.set_axis([f"column {k}" for k in range(1, 5)], axis=1))


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.parquet", "a.npy", "a.csv"])
def test_a_damaged_file_is_named(name, tmp_path):
    (tmp_path / name).write_bytes(b"PK\x03\x04\0\0" + bytes(range(200)))
    with pytest.raises(ew.InputError, match=f"{name}: This is not a"):
        ew.read(tmp_path / name)


def test_an_npy_file_is_never_unpickled(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[{}, {}]] * 2))
    with pytest.raises(ew.InputError, match="plain values"):
        ew.read(tmp_path / "objects.npy")


@pytest.mark.parametrize(
    "labels",
    [
        {"when": DAYS},
        {"when": DAYS.strftime("%Y%m%d%H%M%S").astype(int)},
        {"Unnamed: 0": np.arange(80)},
        {"Subject ID": np.arange(80) * 37 % 101},
        {"name": [f"s{k}" for k in range(79)] + ["7"]},
    ],
    ids=lambda labels: next(iter(labels)),
)
def test_labels_are_never_nodes_in_a_file_or_a_frame(labels, tmp_path):
    labelled, expected = FRAME.assign(**labels), ew.fit(FRAME)
    labelled.to_csv(tmp_path / "table.csv", index=False)
    for table in labelled, pl.from_pandas(labelled), ew.read(tmp_path / "table.csv"):
        fit = ew.fit(table)
        np.testing.assert_allclose(fit.matrix, expected.matrix)
        assert (fit.dropped, fit.outlier_cells.shape) == ([], table.shape)
        assert next(iter(labels)) in fit.outlier_row_table
    fit = ew.fit(labelled)
    assert f"Labels     {next(iter(labels))!r}" in fit.summary()
    pd.testing.assert_frame_equal(fit.fill(labelled), expected.fill(FRAME).assign(**labels))


def test_polars_frames_come_back_as_polars_and_split_into_groups():
    frame = pl.from_pandas(FRAME).with_columns(day=datetime.date(2024, 1, 1), site=pl.Series(["y", "x"] * 40))
    assert ew.fit(frame).fill(frame).null_count().row(0) == (0,) * 6
    assert list(ew.fit(frame, groups="site")) == list(ew.fit(frame, groups=frame["site"])) == ["y", "x"]


def test_columns_gaps_and_transposing(tmp_path):
    FRAME.assign(junk=["oops", *range(79)]).to_csv(path := tmp_path / "table.csv", index=False, na_rep="mq")
    assert_holds(ew.read(path, drop="JUNK", gap="mq"))
    assert_holds(ew.read(path, columns="a,B*", gap=["mq"]), FRAME[["a", "b b"]])
    with pytest.raises(ew.InputError, match=r"'mq' at line \d+, column .* name it as a gap marker"):
        ew.read(path, drop="junk")
    FRAME.to_csv(path, index=False, na_rep="-999.0")
    assert_holds(ew.read(path, gap=-999))
    FRAME.T.to_csv(path)
    assert_holds(ew.read(path, transpose=True))


def test_logs_and_log_returns_within_each_group(tmp_path):
    prices = np.exp(FRAME).assign(site=["x", "y"] * 40)
    prices.to_csv(path := tmp_path / "table.csv", index=False)
    np.testing.assert_allclose(ew.read(path, log=True), FRAME, atol=1e-12)
    np.testing.assert_allclose(ew.read(path, log_returns=True), FRAME.diff()[1:], atol=1e-12)
    returns = ew.read(path, log_returns=True, groups="site")
    np.testing.assert_allclose(returns.drop(columns="site"), FRAME.diff(2)[2:], atol=1e-12)
    prices.assign(d=[1, 2, 0, *range(77)]).to_csv(path, index=False)
    with pytest.raises(ew.InputError, match="0 at line 4, column 'd' has no logarithm"):
        ew.read(path, log=True)


def test_units_and_summary_rows_are_left_out_and_named(tmp_path):
    header, *lines = FRAME.set_axis([f"s{k}" for k in range(80)]).to_csv().splitlines()
    statistics = FRAME.agg(["mean", "std"]).set_axis(["Mean", "SD"]).round(2).to_csv().splitlines()[1:]
    (path := tmp_path / "table.csv").write_text("\n".join([header, ",kg,m,s,K", *lines, *statistics]), "utf-8")
    assert_holds(table := ew.read(path))
    assert all(place in " ".join(table.attrs["remarks"]) for place in ("Line 2 ", "line 83, 84"))


@pytest.mark.parametrize("form", ["labelled", "bare", "shuffled", "triangle"])
def test_a_correlation_matrix(form, tmp_path, command):
    matrix = FRAME.corr()
    saved = {"shuffled": matrix[::-1], "triangle": matrix.where(np.tri(4, dtype=bool))}.get(form, matrix)
    saved.to_csv(path := tmp_path / "matrix.csv", index=form != "bare")
    assert command("fit", path, "--covariance", "--samples", 80, "--out", tmp_path / "out")[0] == 0
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "out/edges.csv"), ew.fit_covariance(matrix, 80).edges, atol=1e-6
    )
    assert "goes with --samples" in command("fit", path, "--covariance")[0]


def test_the_files_as_published(real_data, command, tmp_path):
    folder = real_data / "as-published"
    assert command("fit", *sorted(folder.glob("*.xls")), "--out", tmp_path)[0] == 0
    clean = [pd.read_csv(real_data / f"sachs/conditions/{name}.csv") for name in ("1_cd3cd28", "8_pma")]
    for ours, expected in zip(ew.load(tmp_path).values(), ew.fit(dict(enumerate(clean))).values(), strict=True):
        np.testing.assert_allclose(ours.matrix, expected.matrix, atol=1e-6)
    station = ew.read(next(folder.glob("*.txt")), gap="mq")
    assert station.index.names == ["line", "date", "date_insert"]
    np.testing.assert_allclose(station["t"], pd.read_csv(real_data / "molene/temperature_32.csv")["22016001"])
    assert ew.fit(station).converged


BODY = "".join(f"{k * 7 % 11}.5,{k * 3 % 7}.25,{k * 5 % 13}.75\n" for k in range(12))
DATED = "".join(f"2024-01-{k + 10},{line}\n" for k, line in enumerate(BODY.splitlines()))


@pytest.mark.parametrize(
    ("text", "options", "names"),
    [
        ("Blood,,Urine\na,b,c\n" + BODY, {}, "abc"),
        ("Blood,,Urine\nx,y,x\n" + BODY, {}, ["Blood x", "Blood y", "Urine x"]),
        ("Site:,North,2024\na,b,c\n" + BODY, {}, "abc"),
        ("Operator,Lab 2\nRun,17\n\na,b,c\n" + BODY, {}, "abc"),
        ("maturity,0.25,0.5,1\n" + DATED, {}, ["0.25", "0.5", "1"]),
        ("0.25,0.5,1\n" + BODY, {"header": True}, ["0.25", "0.5", "1"]),
        ("day,a,b,c\nTotal,61,40,79\n" + DATED + "Mean,5.08,3.33,6.58\nSD,3.48,2.15,4.02\nN,12,12,12\n", {}, "abc"),
        ("a,b,c,,side\n" + BODY.replace("\n", ",,\n").replace(",,\n", ",,4\n", 2), {}, "abc"),
    ],
)
def test_headers_and_trimmings(text, options, names, tmp_path):
    (tmp_path / "table.csv").write_text(text)
    assert_holds(ew.read(tmp_path / "table.csv", **options), pd.read_csv(io.StringIO(BODY), names=list(names)))


@pytest.mark.parametrize("name", ["Time (s)", "elapsed_ms", "PatientID", "userid", "Subject", "year"])
def test_names_of_times_and_identifiers(name):
    values = np.arange(80) * 2.5 if name[0] in "Te" else 1900 + np.arange(80) * 37 % 101
    assert ew.fit(FRAME.assign(**{name: values, "lipid": np.arange(80) * 7 % 9})).nodes == [*FRAME, "lipid"]


def test_the_decimal_mark_settles_grouped_digits(tmp_path):
    (path := tmp_path / "table.tsv").write_text("a\tb\n1,200\t7\n6,543\t2\n2,001\t5\n")
    with pytest.raises(ew.InputError, match=r"'1,200' could be .* line 2"):
        ew.read(path)
    assert [ew.read(path, decimal=mark).a.iloc[0] for mark in ".,"] == [1200, 1.2]


@pytest.mark.parametrize(
    "text", ["1\n.5,1\n.2,.4,1\n", ",a,b,c\na,,,\nb,.5,,\nc,.2,.4,\n", ",1,2,3\n1. a,1\n2. b,.5,1\n3. c,.2,.4,1\n"]
)
def test_triangles_as_people_type_them(text, tmp_path):
    (tmp_path / "table.csv").write_text(text)
    np.testing.assert_array_equal(
        ew.read(tmp_path / "table.csv", covariance=True), [[1, 0.5, 0.2], [0.5, 1, 0.4], [0.2, 0.4, 1]]
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (",a,b,c\nb,.6,,\nc,.36,.6,\nd,.22,.36,.6\n", {"covariance": True}, "The columns 'a' have no row"),
        (",a,b,c\na,1,,\nb,.5,1,\nc,.2,.4,1\n", {}, "add --covariance"),
        ("day,a,b,c\n" + DATED + DATED, {"log_returns": True}, "line 14, column 'day' repeats"),
    ],
)
def test_what_would_be_misread_is_refused(text, options, message, tmp_path):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(ew.InputError, match=message):
        ew.read(tmp_path / "table.csv", **options)


def test_group_labels_in_another_letter_case_are_pointed_out(tmp_path):
    FRAME.assign(gene=["AA", "Aa ", "aa", "bb"] * 20).to_csv(tmp_path / "table.csv", index=False)
    table = ew.read(tmp_path / "table.csv", groups="gene")
    assert table.gene.nunique() == 4
    assert "'AA', 'Aa', 'aa' differ only in letter case" in table.attrs["remarks"][0]


def test_data_that_only_look_like_labels_titles_or_totals_are_kept(tmp_path, rng):
    frame = (1e-9 * FRAME).assign(NO=rng.integers(30, size=80), lipid=rng.permutation(80), year=np.arange(80))
    frame.assign(form=["free", "total"] * 40).to_csv(path := tmp_path / "table.csv", index=False)
    assert ew.read(path).shape == (80, 6)
    assert ew.fit(ew.read(path, columns="a,year")).nodes == ["a", "year"]
    assert ew.GraphLearner("glasso", lambda1=0.1).fit(frame[["NO", "year"]]).precision_.diagonal().all()
    late = 1e-9 * FRAME.to_numpy()
    late[:3, 1:] = np.nan
    pd.DataFrame(late).to_csv(path, index=False, header=False)
    np.testing.assert_allclose(ew.read(path), late)


def test_faults_far_down_a_file_that_pandas_reads_in_pieces(tmp_path):
    lines, path = ["a;b;c", *["1,5;2,25;3,125"] * 700_000], tmp_path / "long.csv"
    path.write_text("\n".join([*lines, "1,5;-;3,5", ""]))
    assert ew.read(path).b.sum() == 2.25 * 700_000
    path.write_text("\n".join([f"{line};x" for line in lines] + ["1;2;3;é"]), "cp1252")
    assert ew.read(path).index[-1] == (700_002, "é")
    for last, message in ("1,5;x;3,5", "'x' at line 700002"), ("1;2;3;4", "line 700002"), ("1;2", "Line 700002"):
        path.write_text("\n".join([*lines, last, "1;2;3"]))
        with pytest.raises(ew.InputError, match=message):
            ew.read(path)
