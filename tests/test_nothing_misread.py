"""A row or a column leaves a table only on the evidence of its numbers, and every guess can be overridden."""

import re
import shlex
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgewright as ew
from edgewright.testing import Table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

N = 60
FRAME = pd.DataFrame(Table(3, N).values.round(4) + 7, columns=list("abc"))
RNG = np.random.default_rng(1)
IDS = [f"s{k}" for k in range(N)]
SAMPLES = [f"{a:09d}.{b}" for a, b in zip(RNG.integers(9999, size=N), RNG.integers(10**6, 10**7, N), strict=True)]
STATES = pd.DataFrame(RNG.poisson([900, 40_000, 9000, 700], (N, 4)), columns=["AK", "CA", "ID", "WY"])


@pytest.fixture
def saved(tmp_path):
    def save(table, encoding="utf-8", **options):
        text = table if isinstance(table, str) else table.to_csv(**{"index": False, **options})
        (tmp_path / "table.csv").write_text(text, encoding)
        return tmp_path / "table.csv"

    return save


def assert_holds(table, frame=FRAME):
    assert list(table.columns) == list(frame.columns)
    np.testing.assert_allclose(table.to_numpy(), frame.to_numpy(float), rtol=1e-12)


@pytest.mark.parametrize("row", [0, 1, 2, 5, 11])
@pytest.mark.parametrize("gap", ["", "NA"])
def test_a_drop_out_among_many_columns_of_text_is_not_the_header(row, gap, saved):
    frame = FRAME.copy()
    frame.iloc[row] = np.nan
    texts = pd.DataFrame({"who": IDS, "site": "north", "arm": "placebo", "sex": "f", "note": "none given"})
    table = ew.read(saved(texts.join(frame), na_rep=gap))
    assert_holds(table, frame)
    assert list(table.index.get_level_values("who")) == IDS


@settings(max_examples=60)
@given(
    word=st.sampled_from(["total", "Total", "average", "mean", "N", "sum", "Max", "SD"]),
    rows=st.sets(st.sampled_from([0, 1, 17, 30, N - 3, N - 2, N - 1]), min_size=1),
    ratings=st.booleans(),
)
def test_a_word_alone_drops_no_row(word, rows, ratings, tmp_path_factory):
    frame = FRAME.round().clip(5, 9) if ratings else FRAME
    frame.assign(kind=[word if k in rows else "other" for k in range(N)]).to_csv(
        path := tmp_path_factory.getbasetemp() / "words.csv", index=False
    )
    with warnings.catch_warnings(action="ignore"):
        assert_holds(ew.read(path), frame)


def with_rows(**rows):
    return pd.concat([FRAME.set_axis(IDS), pd.DataFrame(rows).T])


@pytest.mark.parametrize(
    "table",
    [
        with_rows(Total=FRAME.sum()),
        with_rows(Yhteensä=FRAME.sum()),
        with_rows(Overall=FRAME.mean().round(1)),
        with_rows(SD=FRAME.std()),
        with_rows(Total=FRAME.sum() * [1, 1, 1 / N]),
        with_rows(Mean=FRAME.mean().round(1), SD=FRAME.std().round(2), N=FRAME.count()),
        with_rows(Min=FRAME.min(), Max=FRAME.max(), Median=FRAME.median()),
        with_rows(Mittelwert=FRAME.mean(), Streuung=FRAME.std()),
        with_rows(World=FRAME.sum()).iloc[np.arange(-1, N)],
        with_rows(Subtotal=FRAME[:20].sum(), Total=FRAME[20:].sum(), **{"Grand total": FRAME.sum()}).iloc[
            [*range(20), N, *range(20, N), N + 1, N + 2]
        ],
    ],
)
def test_rows_that_add_up_are_left_out_and_can_be_kept(table, saved):
    assert_holds(read := ew.read(saved(table, index=True)))
    assert "--footer 0 keeps them" in " ".join(read.attrs["remarks"])
    assert_holds(ew.read(saved(table, index=True), footer=0), table)


def test_a_total_that_does_not_add_up_is_kept_with_a_remedy(saved):
    path = saved(with_rows(Total=FRAME.sum() * 2), index=True)
    with pytest.warns(UserWarning, match="line 62 may sum up .* --footer 1 "):
        assert len(ew.read(path)) == N + 1
    assert_holds(ew.read(path, footer=1))


def test_the_centre_point_of_a_design_is_no_row_of_means(saved):
    design = pd.DataFrame([*np.ndindex(3, 3, 3), (1, 1, 1)], columns=list("abc"))
    assert_holds(ew.read(saved(design)), design)


@pytest.mark.parametrize(
    "labels",
    [
        {"": np.arange(N) % 7},
        {"": (np.linspace(0, 1, N) ** 2).round(6)},
        {"rownames": RNG.permutation(N) * 13},
        {"SEQN": 83732 + RNG.integers(1, 9, N).cumsum()},
        {"eid": 1000000 + RNG.integers(1, 900, N).cumsum()},
        {"subj": np.repeat(RNG.integers(1, 9, N // 4).cumsum(), 4)},
        {"subject": np.tile([3, 8, 9, 14], N // 4)},
        {"sample": SAMPLES},
        {"ID": RNG.permutation(N) + 1},
        {"USUBJID": np.repeat(RNG.choice(9000, N // 3, replace=False), 3)},
        {"X": RNG.permutation(N) + 1},
        {"t": np.arange(N) / 2},
        {"time": (np.arange(N) * 0.72).round(2)},
        {"day": np.tile(np.arange(12), 5)},
        {"timestamp": RNG.exponential(size=N).cumsum().round(3)},
    ],
    ids=lambda labels: next(iter(labels)) or "unnamed",
)
def test_identifiers_and_clocks_are_labels(labels, saved):
    path = saved(pd.DataFrame(labels).join(FRAME))
    assert_holds(table := ew.read(path))
    np.testing.assert_array_equal(table.index.get_level_values(1).astype(str), pd.read_csv(path, dtype=str).iloc[:, 0])
    assert ew.fit(pd.read_csv(path)).nodes == list("abc")


@pytest.mark.parametrize(
    "frame",
    [
        STATES.assign(ID=STATES.ID // 30),
        FRAME.assign(case=RNG.integers(2, size=N)),
        FRAME.assign(case=np.arange(N) // 30),
        FRAME.set_axis(["Sample [1]", "PID (ppm)", "Sample (mV)"], axis=1),
        FRAME.assign(elapsed=RNG.integers(20, 900, N), Time_ms=RNG.integers(1800, 2100, N)),
        FRAME.assign(time=RNG.exponential(300, N).round()),
        FRAME.assign(NO=RNG.gamma(2, size=N), Index=RNG.normal(size=N).cumsum()),
        pd.DataFrame(RNG.integers(2, 90, (N, 3)).cumsum(axis=0), columns=list("abc")),
    ],
)
def test_measurements_under_the_names_of_labels_are_nodes(frame, saved):
    assert_holds(ew.read(saved(frame)), frame)


@pytest.mark.parametrize(
    ("name", "frame", "is_node"),
    [
        ("ID", STATES.assign(ID=RNG.choice(10**5, N, replace=False)), True),
        ("time", FRAME.assign(time=np.sort(RNG.exponential(30, N).round()))[["time", *"abc"]], True),
        ("time", FRAME.assign(time=np.sort(RNG.weibull(2, N))), True),
        ("ID", STATES.cumsum(), True),
        ("PID", FRAME.assign(PID=RNG.normal(size=N)), True),
        ("code", FRAME.assign(code=RNG.choice(9000, N, replace=False))[["code", *"abc"]], True),
        (
            "time",
            pd.concat([FRAME] * 16).assign(time=np.sort(RNG.integers(1, 61, 16 * N))).reset_index(drop=True),
            True,
        ),
        ("NO", FRAME.assign(NO=RNG.choice(900, N, replace=False)), False),
        ("hhkey", FRAME.assign(hhkey=RNG.integers(1, 9, N).cumsum())[["hhkey", *"abc"]], False),
    ],
)
def test_an_ambiguous_column_gets_a_warning_whose_remedy_works(name, frame, is_node, saved, command, tmp_path):
    with pytest.warns(UserWarning, match=f"The column '{name}'") as caught:
        assert (name in ew.read(path := saved(frame))) == is_node
    remedy = shlex.split(re.search(r"give (--.*)\.$", str(caught[0].message))[1])
    assert command("fit", path, *remedy, "--out", tmp_path / "out")[0] == 0
    assert (name in ew.load(tmp_path / "out").nodes) != is_node

    with pytest.warns(UserWarning, match="move it to the index" if is_node else "all_nodes"):
        assert (name in ew.fit(frame).nodes) == is_node
    other = frame.set_index(name) if is_node else frame.copy()
    other.attrs["all_nodes"] = not is_node
    assert (name in ew.fit(other).nodes) != is_node


def test_one_letter_among_numeric_identifiers(saved):
    path = saved(FRAME.assign(sample=[*SAMPLES[:9], "000001333.11308a6", *SAMPLES[10:]]))
    with pytest.raises(ew.InputError, match=r"line 11, column 'sample' .* --drop"):
        ew.read(path)
    assert_holds(ew.read(path, drop="sample"))


def test_a_table_of_genes_with_annotations_and_a_gene_called_na(saved):
    genes = FRAME.set_axis(["TP53", "NA", "None"], axis=1)
    about = pd.DataFrame({"Symbol": genes.columns, "Entrez_Gene_Id": [7157, 4665, 12], "Start": [5, 9, 2]})
    path = saved(about.join(genes.set_axis(IDS).T.reset_index(drop=True)).assign(Length=["1;2", 8, 3]))
    assert_holds(ew.read(path, transpose=True, drop="Entrez_Gene_Id,start,length"), genes)
    assert_holds(ew.read(path, transpose=True, columns="s?,s??", drop="none"), genes[["TP53", "NA"]])
    with pytest.warns(UserWarning, match="'Start' count as samples.* --drop"):
        assert len(ew.read(path, transpose=True, drop="length")) == N + 1


def test_dates_with_points_beside_decimal_commas(saved):
    days = pd.date_range("2024-01-01", periods=N).strftime("%d.%m.%Y")
    path = saved(FRAME.set_axis(days), index=True, sep=";", decimal=",")
    assert_holds(table := ew.read(path, decimal=","))
    assert list(table.index.get_level_values(1)) == list(days)
    assert ew.read(saved("a;b\n1.200,5;1\n2.300;3\n4,5;2\n"), decimal=",").a.tolist() == [1200.5, 2300, 4.5]
    with pytest.raises(ew.InputError, match=r"'2\.3' at line 3"):
        ew.read(saved("a;b\n1.200,5;1\n2.3;3\n4,5;2\n"), decimal=",")


@pytest.mark.parametrize("years", [[2019, 2020, 2021], [1990, 2000, 2010, 2020], [2022, 2017], [101, 205, 307]])
@pytest.mark.parametrize("labelled", [False, True])
def test_a_header_of_years_over_small_counts(years, labelled, saved):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(9, (N, len(years))), IDS, map(str, years))
    assert_holds(ew.read(saved(counts.rename_axis("Art 1"), index=labelled)), counts)
    assert len(ew.read(saved(counts, header=False))) == N


@pytest.mark.parametrize("top", [0, 2])
def test_a_sheet_that_starts_in_column_b_with_a_wrapped_heading(top, tmp_path, saved):
    wrapped, plain = FRAME.rename(columns={"a": "a\n(kg)"}), FRAME.rename(columns={"a": "a (kg)"})
    wrapped.to_excel(tmp_path / "book.xlsx", index=False, startrow=top, startcol=1)
    assert_holds(ew.read(tmp_path / "book.xlsx"), plain)
    assert_holds(table := ew.read(saved(wrapped.set_axis([""] * N), index=True)), plain)
    assert table.index[0] == 2


def test_groups_labelled_na_and_none(saved, command, tmp_path):
    path = saved(FRAME.assign(region=["NA", "None", "EU"] * 20))
    assert command("fit", path, "--groups", "region", "--out", tmp_path / "out")[0] == 0
    assert list(ew.load(tmp_path / "out")) == ["NA", "None", "EU"]


@pytest.mark.parametrize(
    ("names", "encoding"), [("рост вес возраст", "cp1251"), ("身高 体重 年龄", "gbk"), ("výška váha věk", "cp1250")]
)
def test_another_code_page_is_never_garbled_in_silence(names, encoding, saved):
    path = saved(frame := FRAME.set_axis(names.split(), axis=1), encoding)
    with pytest.raises((UserWarning, ew.InputError), match="--encoding"):
        ew.read(path)
    assert_holds(ew.read(path, encoding=encoding), frame)
    with pytest.raises(ew.SettingError, match="Unknown encoding 'klingon'"):
        ew.read(path, encoding="klingon")


@pytest.mark.parametrize("name", ["BMI", "ID3", "MZ", "GIF89a", "OggS", "%PDF-"])
def test_a_first_name_that_is_another_format_s_signature(name, saved):
    frame = FRAME.set_axis([name, "é", "c"], axis=1)
    assert_holds(ew.read(saved(frame)), frame)


def test_skip_and_separator_override_the_guesses(saved):
    preamble = 'x,y,z\n1,2,3\n"open quote\n' + "4,5,6\n" * 80
    table = ew.read(saved(preamble + FRAME.to_csv(index=False, sep=":")), skip=83, separator=":")
    assert_holds(table)
    assert table.index[0] == 85
    with pytest.raises(ew.InputError, match="--separator"):
        ew.read(saved(FRAME, sep=":"))


def test_a_huge_cell_is_named(saved):
    with pytest.raises(ew.InputError, match="Line 5 has a cell of over 131,072 characters"):
        ew.read(saved(FRAME.assign(note=["y" * (1 + 200_000 * (k == 3)) for k in range(N)])))


def test_the_gut_samples_have_one_letter_among_their_identifiers(real_data):
    with pytest.raises(ew.InputError, match=r"line 206, column 'sample' .* --drop"):
        ew.read(real_data / "amgut/counts.csv")
    assert ew.read(real_data / "amgut/counts.csv", drop="sample").shape == (289, 127)


@pytest.mark.parametrize(
    "text",
    [
        "# site A, run 2, Kim\n" + FRAME.to_csv(index=False),
        "# key: value\n" * 70 + FRAME.to_csv(index=False),
        "setting,1.5\n" * 70 + FRAME.assign(x="p", y="q").to_csv(index=False),
        FRAME.to_csv(index=False).replace("\n", "\n-,mg/L,\n", 1),
        FRAME.rename(lambda k: k + 1).rename_axis("id").to_csv() + "Total,{},{},{}\n".format(*FRAME.sum()),
    ],
    ids=["comment", "comments", "settings", "units", "total"],
)
def test_what_surrounds_a_table(text, saved):
    assert_holds(ew.read(saved(text)))


def test_rows_of_numbers_as_a_header_and_as_data(saved):
    spectra = pd.DataFrame(Table(5, N).values, columns=["400.5", "401.5", "402.5", "403.5", "404.5"])
    assert_holds(ew.read(saved(spectra, index=True)), spectra)
    assert_holds(ew.read(saved(spectra.assign(variety="durum"))), spectra)
    assert len(ew.read(saved(FRAME.set_axis(["patient", "control"] * 30), index=True, header=False))) == N
    with pytest.warns(UserWarning, match="give --no-header"):
        ew.read(path := saved(pd.DataFrame(RNG.integers(1, 6, (N, 4)), columns=[1, 2, 3, 4])))
    assert len(ew.read(path, header=False)) == N + 1
    with pytest.warns(UserWarning, match="give --skip 1"):
        ew.read(path := saved("A1,A2,A3\n" + FRAME.to_csv(index=False)))
    assert_holds(ew.read(path, skip=1))


def test_a_transposed_table_is_named_by_numeric_identifiers_or_by_what_is_left(saved):
    genes = pd.DataFrame(Table(4, N).values, pd.Index(RNG.choice(99999, N, replace=False), name="entrez"), list("wxyz"))
    assert_holds(ew.read(saved(genes, index=True), transpose=True), genes.rename(str).T)
    path = saved(genes.assign(symbol=IDS), index=True)
    assert_holds(ew.read(path, transpose=True, drop="entrez"), genes.set_axis(IDS).T)


def test_first_rows_of_a_gap_marker_a_short_footer_and_a_byte_order_mark(saved):
    frame = FRAME.mask(np.isin(np.arange(3 * N), [0, 1, 2, 3, 4, 5, 40]).reshape(N, 3))
    with pytest.raises(ew.InputError, match=r"'ND' at line 2, .* --gap"):
        ew.read(path := saved(frame.assign(site="x"), na_rep="ND"))
    assert_holds(ew.read(path, gap="ND"), frame)
    with pytest.raises(ew.InputError, match="--footer"):
        ew.read(path := saved(FRAME.to_csv(index=False) + "Source: ours\nUpdated,2024\n", "utf-8-sig"))
    assert_holds(ew.read(path, footer=2, encoding="utf-8"))
