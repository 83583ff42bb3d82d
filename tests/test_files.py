import numpy as np
import pandas as pd
import pytest

import edgewright as ew

import reference as ref

CLEAN = "a,b,é\n1.5,2,-3.25\n0.5,7,1e-2\n4.25,1,2.5\n2.0,3,0.75\n"
NUMBERS = [[1.5, 2, -3.25], [0.5, 7, 0.01], [4.25, 1, 2.5], [2, 3, 0.75]]


def with_first_column(header, cells):
    return "".join(f"{cell}{line}\n" for cell, line in zip([header, *cells], CLEAN.splitlines(), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n0.5", "\n   \n0.5").encode(),
        CLEAN.replace("\n", ",\n").replace("é,", "é").encode(),
        CLEAN.replace("-3", "−3").encode(),
        (with_first_column("id,", ["w,", "x,", "y,", "z,"]) + "Total,8.25,13,0.01\n\nSource: ours\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace(",", ";").replace(".", ",").encode(),
        CLEAN.replace(",", ", ").encode(),
        ("Measurements, 2024\n\n" + CLEAN.replace("\n0.5", "\n\n,,\n0.5") + "\n\n").encode(),
        with_first_column(",", ["0,", "1,", "2,", "3,"]).encode(),
        with_first_column(",", ["7,", "2,", "9,", "4,"]).encode(),
        with_first_column("day,", ["20240130,", "20240131,", "20240201,", "20240205,"]).encode(),
        ("# " + CLEAN.replace(",", " ")).encode(),
        with_first_column("", ["w,", "x,", "y,", "z,"]).encode(),
        with_first_column("day,", [f"0{day}.02.2024," for day in range(1, 5)]).encode(),
    ],
)
def test_files_as_people_save_them(content, tmp_path):
    (tmp_path / "table.csv").write_bytes(content)
    table = ew.read(tmp_path / "table.csv")
    assert list(table.columns) == ["a", "b", "é"]
    assert table.to_numpy().tolist() == NUMBERS


@pytest.mark.parametrize(
    ("header", "names"), [("101,205,307\n", ["101", "205", "307"]), ("", ["column 1", "column 2", "column 3"])]
)
def test_numeric_headers_and_none(header, names, tmp_path):
    (tmp_path / "table.csv").write_text(header + CLEAN.partition("\n")[2])
    table = ew.read(tmp_path / "table.csv")
    assert list(table.columns) == names
    assert table.to_numpy().tolist() == NUMBERS


def test_fit_writes_the_edges_that_the_function_gives(command, tmp_path, rng):
    frame = pd.DataFrame(ref.chain(200, 5, rng), columns=["a", "[b]", "=c", "d", "e"])
    frame.iloc[7] += 30
    frame.to_csv(tmp_path / "in.csv")
    settings = ["--method", "gamma-pd-mc", "--set", "lambda1=0.02", "--set", "solver=newton"]
    status, output = command("fit", tmp_path / "in.csv", *settings, "--out", tmp_path / "out")
    assert status == 0
    assert "Outliers on lines 9\n" in output
    assert "[b]" in output
    expected = ew.fit(frame, "gamma-pd-mc", lambda1=0.02, solver="newton").edges.replace("=c", "'=c")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out/edges.csv"), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (CLEAN.replace("7", "seven"), [], "'seven' at line 3, column 'b'"),
        (CLEAN.replace(",7,", ",inf,"), [], "line 3, column 'b'"),
        (CLEAN.replace("2.5", "2.5,9"), [], "line 4"),
        (CLEAN.replace("a,b", "a,a"), [], "repeat: 'a'"),
        ('a,b,c\n"1,200.5",1,3\n"2,300.5",3,1\n"4,100.5",2,0\n', [], "'1,200.5' at line 2, column 'a'"),
        ("a;b\n1.200,5;1\n2.300,5;3\n4.100,5;2\n", [], "'1.200,5' at line 2"),
        ("a\tb\n1,359\t981\n1,106\t7\n989\t2\n", [], "'1,359' could be"),
        ("a;b\n1.359;981\n1.106;7\n989;2\n", [], "'1.359' could be"),
        ("wind speed b\n1.5 2\n3 4.5\n0 1\n", [], "more names"),
        (CLEAN.replace("0.5,7,", "0.5,"), [], "Line 3 has 2 cells"),
        (CLEAN.replace("-3.25", "-3,25"), [], "Line 2 has more cells"),
        ("", [], "no table"),
        ("a,b\n", [], "0 row"),
        ("a,b\nx,y\nx,z\ny,z\ny,w\n", [], "at least 2 columns"),
        (None, [], "No such file"),
        (CLEAN, ["--method", "nope"], "'gamma-pd-mc'"),
        (CLEAN, ["--set", "tol"], "KEY=VALUE"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(content, arguments, message, command, tmp_path):
    if content is not None:
        (tmp_path / "in.csv").write_text(content, encoding="utf-8")
    status, _ = command("fit", tmp_path / "in.csv", *arguments, "--out", tmp_path / "out")
    assert message in status
    assert "\n" not in status
    assert not (tmp_path / "out").exists()


def test_the_input_is_never_overwritten(command, tmp_path):
    (tmp_path / "edges.csv").write_bytes(CLEAN.encode())
    assert "is the input file" in command("fit", tmp_path / "edges.csv", "--out", tmp_path)[0]
    assert (tmp_path / "edges.csv").read_bytes() == CLEAN.encode()


def test_the_demo_shows_the_robust_methods_ahead(command):
    status, output = command("demo")
    rows = {words[0]: words for words in map(str.split, output.splitlines()) if words}
    plain, paper, ours = (np.array(rows[name][2:4], float) for name in ("pd-mc", "gamma-pd-mc", "auto-laplacian"))
    assert status == 0
    assert min(paper[0], ours[0]) > 0.9 > plain[0]
    assert max(paper[1], ours[1]) < plain[1] / 10


def test_groups_from_a_column_or_from_files(command, tmp_path, rng):
    frame = pd.DataFrame(ref.chain(300, 4, rng), columns=list("abcd"))
    frame.assign(Site=["01"] * 150 + ["02"] * 150).to_csv(tmp_path / "all.csv", index=False)
    frame[:150].to_csv(tmp_path / "01.csv", index=False)
    frame[150:].iloc[:, ::-1].rename(columns=str.upper).to_csv(tmp_path / "02.csv", index=False)
    assert command("fit", tmp_path / "all.csv", "--groups", "site", "--out", tmp_path / "one")[0] == 0
    assert command("fit", tmp_path / "01.csv", tmp_path / "02.csv", "--out", tmp_path / "two")[0] == 0
    for name, header in (
        ("edges", "source,target,weight,probability,error,low,high,group"),
        ("edges_by_group", "source,target,n_groups,01,02"),
    ):
        text = (tmp_path / f"one/{name}.csv").read_text()
        assert text == (tmp_path / f"two/{name}.csv").read_text()
        assert text.splitlines()[0] == header
    frame.assign(site=["x"] * 299 + [""]).to_csv(tmp_path / "all.csv", index=False)
    assert "missing in the line(s) 301" in command("fit", tmp_path / "all.csv", "--groups", "site")[0]


def test_gaps_are_read_as_gaps(tmp_path):
    (tmp_path / "table.csv").write_text("a,b,c\n1.5,,2\nNA,7,\n4.5,1,n/a\n2,3,0.5\n")
    assert np.argwhere(ew.read(tmp_path / "table.csv").isna()).tolist() == [[0, 1], [1, 0], [1, 2], [2, 2]]
