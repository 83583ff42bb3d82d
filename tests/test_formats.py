"""The files that this field's users hold, each written by its own library."""

import gzip
import re
import shlex
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

import edgewright as ew
from edgewright.testing import Table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

N = 48
FRAME = pd.DataFrame(Table(3, N, gaps=2).values.round(4) + 7, columns=list("abc"))
DAYS = pd.date_range("2024-01-01", periods=N, name="Date")
LONG = FRAME.set_axis(DAYS).melt(ignore_index=False, var_name="ticker", value_name="price").dropna().reset_index()


def assert_holds(table, frame=FRAME):
    assert list(table.columns) == list(frame.columns)
    np.testing.assert_allclose(table.to_numpy(), frame.to_numpy(float), rtol=1e-12)


@pytest.mark.parametrize("name", ["a.tsv.gz", "a.csv.bz2", "a.txt.xz", "a.ZIP"])
def test_compressed_text(name, tmp_path):
    FRAME.to_csv(path := tmp_path / name, sep="\t")
    assert_holds(ew.read(path))
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ew.InputError, match="can be unpacked"):
        ew.read(path)


def test_archives_with_several_files_and_with_too_much_text(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("data/a.csv", FRAME.to_csv())
        archive.writestr("__MACOSX/data/._a.csv", b"\0")
    assert_holds(ew.read(path))
    monkeypatch.setattr("edgewright.io.text.most_bytes", lambda: 100)
    with pytest.raises(ew.InputError, match="too much for the memory"):
        ew.read(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", "")
    with pytest.raises(ew.InputError, match=r"'data/a\.csv', 'b\.csv'. Unpack it"):
        ew.read(path)


@pytest.mark.parametrize("name", ["-", *["/dev/stdin"] * (sys.platform == "linux")])
def test_a_pipe(name, tmp_path):
    command = [sys.executable, "-m", "edgewright", "fit", name, "--out", tmp_path]
    subprocess.run(command, input=FRAME.to_csv().encode(), check=True, capture_output=True)
    np.testing.assert_allclose(ew.load(tmp_path).matrix, ew.fit(FRAME).matrix)


@pytest.mark.parametrize("suffix", ["parquet", "feather", "npy", "csv"])
def test_what_is_read_can_be_changed_and_the_file_stays(suffix, tmp_path):
    path = tmp_path / f"a.{suffix}"
    np.save(path, FRAME.to_numpy()) if suffix == "npy" else getattr(FRAME, f"to_{suffix}")(path)
    table = ew.read(path)
    table.iloc[0, 0] = 99.0
    table.loc[table.iloc[:, 1] > 7, table.columns[1]] = np.nan
    np.testing.assert_allclose(ew.read(path), FRAME)


def test_an_index_that_parquet_kept_is_a_label(tmp_path):
    FRAME.set_axis(pd.Index(np.linspace(0, 1, N) ** 2, name="depth")).to_parquet(tmp_path / "a.parquet")
    assert_holds(ew.read(tmp_path / "a.parquet"))


def test_matlab(tmp_path):
    names = np.array(list("abc"), object)
    scipy.io.savemat(path := tmp_path / "a.mat", {"X": FRAME.to_numpy(), "names": names, "rate": 2.0})
    assert_holds(ew.read(path))
    scipy.io.savemat(path, {"X": FRAME.to_numpy().T, "coordinates": np.ones((3, 2)), "names": names})
    with pytest.raises(ew.InputError, match=r"'X', 'coordinates'. Choose one with --sheet"):
        ew.read(path)
    assert_holds(ew.read(path, sheet="X", transpose=True))
    scipy.io.savemat(path, {name: column.to_numpy() for name, column in FRAME.items()})
    assert_holds(ew.read(path))


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_missing_value_codes_and_value_labels(suffix, tmp_path):
    pyreadstat, path = pytest.importorskip("pyreadstat"), tmp_path / f"a.{suffix}"
    ratings = pd.DataFrame(np.random.default_rng(0).integers(1, 4, (N, 2)), columns=["q1", "q2"], dtype=float)
    frame, scale = FRAME.join(ratings).assign(region=[1, 2, 3] * (N // 3)), {1: "never", 2: "sometimes", 3: "always"}
    labels = {"q1": scale, "q2": scale, "region": {1: "North", 2: "NA", 3: "South"}}
    if suffix == "sav":
        options = {
            "missing_ranges": {name: [-9] for name in "abc"},
            "variable_measure": dict.fromkeys(labels, "nominal"),
        }
        pyreadstat.write_sav(frame.fillna(-9), str(path), variable_value_labels=labels, **options)
        with pytest.warns(UserWarning, match="nominal 'region' are labels"):
            assert list(ew.read(path).index.get_level_values("region")[:3]) == ["North", "NA", "South"]
        assert "region" in ew.read(path, columns="*,region")
    else:
        coded = frame.astype(dict.fromkeys("abc", object)).where(frame.notna(), "r").astype({"q1": int, "q2": int})
        options = {"missing_user_values": {name: ["r"] for name in "abc"}}
        pyreadstat.write_dta(coded, str(path), variable_value_labels=labels, **options)
        with pytest.warns(UserWarning, match="'region' count as nodes.* --drop"):
            ew.read(path)
    assert_holds(ew.read(path, drop="region"), FRAME.join(ratings))
    assert list(ew.read(path, groups="region").region[:3]) == ["North", "NA", "South"]


def test_anndata(tmp_path):
    anndata, counts = pytest.importorskip("anndata"), FRAME.fillna(0)
    cells = pd.DataFrame({"cluster": pd.Categorical(["0", "1"] * (N // 2)), "depth": 5.0}, [f"c{k}" for k in range(N)])
    stored = anndata.AnnData(scipy.sparse.csr_matrix(counts), cells, pd.DataFrame(index=list("abc")))
    stored.layers["twice"] = 2 * stored.X
    stored.write_h5ad(path := tmp_path / "a.h5ad")
    assert_holds(table := ew.read(path), counts)
    assert table.index[1] == (2, "c1", "1")
    assert_holds(ew.read(path, sheet="twice"), 2 * counts)
    assert list(ew.fit(ew.read(path, groups="cluster"), groups="cluster")) == ["0", "1"]


@pytest.mark.parametrize(
    ("name", "module", "extra"), [("a.sav", "pyreadstat", "survey"), ("a.h5ad", "anndata", "anndata")]
)
def test_a_reader_that_is_not_installed_names_its_extra(name, module, extra, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / name).write_bytes(b"x")
    with pytest.raises(ew.InputError, match=rf"edgewright\[{extra}\]"):
        ew.read(tmp_path / name)


@pytest.mark.parametrize("suffix", ["sav", "dta", "mat", "feather", "h5ad", "gz", "zip"])
def test_a_damaged_file_gets_one_line(suffix, tmp_path, command):
    (path := tmp_path / f"a.{suffix}").write_bytes(bytes(range(256)))
    assert re.fullmatch(rf"Error: .*a\.{suffix}: .*", command("fit", path)[0])


def test_qualtrics(tmp_path):
    frame = pd.DataFrame({"StartDate": DAYS, "Status": "IP Address", "ResponseId": [f"R_{k}x" for k in range(N)]})
    frame = frame.join(FRAME).assign(duration=np.arange(N) * 7 % 11)
    above = [["Start Date", "Response Type", "Response ID", *["How often,\nif ever?"] * 2, "5", "Duration"]]
    above += [[f'{{"ImportId":"{name}","timeZone":"Z"}}' for name in frame]]
    pd.concat([pd.DataFrame(above, columns=frame.columns), frame]).to_csv(tmp_path / "a.csv", index=False)
    with pytest.warns(UserWarning, match="'duration' count as nodes.* --drop"):
        assert list(ew.read(tmp_path / "a.csv")) == [*FRAME, "duration"]
    assert_holds(table := ew.read(tmp_path / "a.csv", drop="duration"))
    assert table.index[0][0] == 4


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ([("Close", "A"), ("Close", "B"), ("Open", "A")], ["Close A", "Close B", "Open A"]),
        ([("Close", "A"), ("High", "A"), ("Low", "A")], ["Close", "High", "Low"]),
        ([("Close", "A"), ("Close", "B"), ("Close", "C")], ["A", "B", "C"]),
    ],
)
def test_yfinance(columns, names, tmp_path):
    columns = pd.MultiIndex.from_tuples(columns, names=["Price", "Ticker"])
    FRAME.set_axis(DAYS).set_axis(columns, axis=1).to_csv(tmp_path / "a.csv")
    assert_holds(table := ew.read(tmp_path / "a.csv"), FRAME.set_axis(names, axis=1))
    assert table.index.names == ["line", "Date"]


def test_a_geo_series_matrix(tmp_path):
    about = '!Series_title\t"A study, of genes"\n' + '!Series_summary\t"More"\n' * 70 + "\n"
    about += "!Sample_channel_count" + '\t"1"' * N + "\n!series_matrix_table_begin\n"
    table = FRAME.set_axis([f"GSM{k}" for k in range(N)]).T.to_csv(sep="\t", index_label="ID_REF", na_rep="null")
    (path := tmp_path / "GSE1_series_matrix.txt.gz").write_bytes(
        gzip.compress(f"{about}{table}!series_matrix_table_end\n".encode())
    )
    assert_holds(ew.read(path))
    assert_holds(ew.read(path, transpose=True))
    assert ew.read(path, transpose=False).shape == (3, N)


@pytest.mark.parametrize("order", [["Date", "ticker", "price"], ["ticker", "Date", "price"]])
def test_a_long_table_gets_a_hint_that_works(order, tmp_path, command):
    LONG.sample(frac=1, random_state=0)[order].to_csv(path := tmp_path / "a.csv", index=False)
    hint = shlex.split(re.search(r"--long .*", command("fit", path)[0])[0])
    assert hint == ["--long", "Date,ticker,price"]
    assert command("fit", path, *hint)[0] == 0
    assert_holds(ew.read(path, long=hint[1])[list("abc")])
    assert_holds(
        ew.read(path, long=hint[1], log_returns=True, drop="b")[["a", "c"]], np.log(FRAME).diff()[1:][["a", "c"]]
    )


def test_a_long_table_of_subjects_and_days(tmp_path):
    keys = {"subject": np.arange(N) // 12 + 1, "day": np.arange(N) % 12, "arm": np.repeat(["x", "NA"], N // 2)}
    long = FRAME.assign(**keys).melt(list(keys), var_name="item")
    long.to_csv(path := tmp_path / "a.csv", index=False)
    with pytest.raises(ew.InputError, match="--long subject,day,arm,item,value"):
        ew.read(path)
    with pytest.raises(ew.InputError, match=r"line 3, .* second value for 'a'.* --long"):
        ew.read(path, long="subject,item,value")
    assert_holds(table := ew.read(path, long="subject,day,item,value"))
    assert table.index.names == ["line", "subject", "day", "arm"]
    assert list(ew.read(path, long=["subject", "day", "item", "value"], groups="arm").arm) == list(keys["arm"])
