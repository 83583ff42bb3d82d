import json
from pathlib import Path

import attrs
import networkx as nx
import numpy as np
import pandas as pd
import pygsp
import pytest
from matplotlib.figure import Figure

import edgewright as ew
from edgewright.results import folder
from edgewright.testing import Table

NAMES = ["<b>x</b>", "=A1", 'a,"b"', "é$\\x$", "</script>"]


def spoiled_frame():
    """A chain with a skewed column, a constant one, dates, gaps, an empty row, bad rows and a bad cell."""
    frame = pd.DataFrame(Table(5, 300, gaps=6).values, pd.date_range("2024-01-01", periods=300, name="day"), NAMES)
    frame.iloc[:, 4] = np.exp(frame.iloc[:, 4])
    frame.iloc[2], frame.iloc[5], frame.iloc[9, 1] = np.nan, [40, -40, 40, -40, 1], 77.0
    return frame.assign(flat=1.0)


@pytest.fixture(scope="module")
def fit():
    with pytest.warns(UserWarning, match="are empty"):
        return ew.fit(spoiled_frame(), forbidden=[(NAMES[0], NAMES[4])])


def assert_same(restored, fit, table):
    for name in "matrix", "covariance", "location", "sample_weights", "outlier_rows", "outlier_cells":
        np.testing.assert_array_equal(getattr(restored, name), getattr(fit, name))
    for name in "nodes", "dropped", "recipe", "selection", "residual", "transformed", "notes":
        assert getattr(restored, name) == getattr(fit, name)
    for name in "edges", "outlier_row_table", "outlier_cell_table":
        pd.testing.assert_frame_equal(getattr(restored, name), getattr(fit, name))
    assert restored.summary() == fit.summary()
    np.testing.assert_array_equal(restored.score(table), fit.score(table))


def test_a_saved_fit_comes_back_whole(fit, tmp_path):
    fit.save(tmp_path / "mine")
    assert fit.transformed
    assert_same(ew.load(tmp_path / "mine"), fit, spoiled_frame())


def test_groups_covariances_and_other_labels_come_back(tmp_path):
    frame = pd.DataFrame(Table(3, 90).values, [f"s{k}" for k in range(90)], [7, ("a", 1), pd.Timestamp("2020-01-01")])
    fits = ew.fit({2: frame, "b": frame[::2]}, "group-glasso")
    fits.save(tmp_path / "fits.npz")
    restored = ew.load(tmp_path / "fits.npz")
    assert list(restored) == [2, "b"]
    assert_same(restored["b"], fits["b"], frame)
    (single := ew.fit_covariance(frame.cov(), np.int64(90), "cgl", lambda1=np.float32(0.5))).write(tmp_path)
    assert_same(ew.load(tmp_path), single, frame)


def test_a_fit_stored_in_format_1_still_opens():
    fit = ew.load(Path(__file__).parent / "stored/fit-format-1.npz")
    assert sorted(map(sorted, zip(*fit.edge_arrays[:2], strict=True))) == [[k, k + 1] for k in range(4)]
    assert (fit.nodes, fit.dropped, fit.transformed) == (NAMES, ["flat"], NAMES[4:])
    assert [pd.Timestamp("2024-01-10"), "=A1", 77.0] in fit.outlier_cell_table.to_numpy().tolist()


def test_a_fit_stored_in_format_2_still_opens():
    fit = ew.load(Path(__file__).parent / "stored/fit-format-2.npz")
    assert (fit.nodes, fit.n_edges, fit.recipe.selector.fdr) == (list("abcdefgh"), 4, 0.1)
    assert fit.edges.probability.mean() > 0.9
    assert ((fit.edges.low <= fit.edges.weight) & (fit.edges.weight <= fit.edges.high)).all()
    assert fit.unshrunken.n_edges == fit.n_edges
    # The fuller graph, which makes the predictions, is stored too.
    assert fit.expected(np.ones((1, 8)))[0, 0] == pytest.approx(-0.1552972, abs=1e-6)


def test_damaged_pickled_and_later_files_are_refused(fit, tmp_path):
    fit.save(path := tmp_path / "fit.npz")
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ew.InputError, match="damaged"):
        ew.load(path)
    np.savez(path, header=np.array([print]))
    with pytest.raises(ew.InputError, match="not a saved fit"):
        ew.load(path)
    np.savez(path, header=np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8))
    with pytest.raises(ew.InputError, match="format 99"):
        ew.load(path)


def test_the_tables_hold_the_fit_and_names_stay_text(fit, tmp_path):
    fit.write(tmp_path)
    safe = [name.replace("=", "'=") for name in NAMES]
    matrix = pd.read_csv(tmp_path / "matrix.csv", index_col=0)
    assert list(matrix.index) == list(matrix.columns) == list(pd.read_csv(tmp_path / "nodes.csv").node) == safe
    np.testing.assert_array_equal(matrix, fit.matrix)
    assert "2024-01-06" in list(pd.read_csv(tmp_path / "outlier_rows.csv").day)
    assert ["2024-01-10", "'=A1", 77] in pd.read_csv(tmp_path / "outlier_cells.csv").to_numpy().tolist()
    graph = nx.read_graphml(tmp_path / "graph.graphml")
    assert list(graph) == NAMES
    np.testing.assert_array_equal(nx.to_numpy_array(graph), fit.adjacency().toarray())
    assert "&lt;b&gt;x" in fit._repr_html_()
    assert "<b>" not in fit._repr_html_()


def test_node_measures_against_networkx_and_regression(rng):
    rows = np.hstack([rng.standard_normal((4000, k)).cumsum(axis=1) for k in (2, 4)])
    fit = ew.fit(rows)
    measures, graph = fit.node_measures, fit.to_networkx()
    assert dict(measures.degree) == dict(graph.degree)
    assert dict(measures.strength) == pytest.approx(dict(graph.degree(weight="strength")))
    assert list(measures.component) == [2, 2, 1, 1, 1, 1]
    residual = np.linalg.lstsq(rows[:, :-1], rows[:, -1])[1][0]
    assert measures.explained[5] == pytest.approx(1 - residual / (rows[:, -1] ** 2).sum(), abs=0.01)


def test_pygsp_takes_the_adjacency_and_finds_the_same_laplacian():
    fit = ew.fit(Table(6, 200).values, "auto-laplacian")
    np.testing.assert_allclose(pygsp.graphs.Graph(fit.adjacency()).L.toarray(), fit.matrix)


def test_groups_share_one_graph_file(tmp_path):
    fits = ew.fit({"=x": Table(4, 200).values, "y\x01": Table(4, 200, seed=1).values})
    fits.write(tmp_path)
    graph = nx.read_graphml(tmp_path / "graph.graphml")
    assert graph.number_of_edges() == sum(len(each.edges) for each in fits.values())
    assert {data["group"] for *_, data in graph.edges(data=True)} == {"=x", "y\ufffd"}
    assert list(pd.read_csv(tmp_path / "matrix.csv").group) == ["'=x"] * 4 + ["y\x01"] * 4
    fits["=x"].write(tmp_path)
    assert not (tmp_path / "edges_by_group.csv").exists()


@pytest.mark.parametrize("colours", [None, [1, 2, 3, 4, 5], list("aabb_"), "red", dict.fromkeys(NAMES, "$x")])
def test_plot_puts_the_nodes_where_it_is_told(fit, colours, tmp_path):
    places = pd.DataFrame({"x": range(5), "y": [0, 1, 0, 1, 0]}, NAMES)
    axes = fit.plot(places[::-1], colours, ax=Figure().subplots())
    np.testing.assert_array_equal(axes.collections[1].get_offsets(), places)
    assert len(axes.collections[0].get_segments()) == len(fit.edges)
    axes.figure.savefig(tmp_path / "graph.png")
    with pytest.raises(ew.SettingError, match="positions lacks the nodes '=A1'"):
        fit.plot(places.drop("=A1"))


def test_the_layout_untangles_a_grid(rng):
    truth = ew.study.graphs.grid(8, rng)
    fit = ew.fit_covariance(np.linalg.pinv(truth, 1e-10), 10**6, "auto-laplacian")
    places = np.asarray(fit.plot(ax=Figure().subplots()).collections[1].get_offsets())
    hops = nx.floyd_warshall_numpy(fit.to_networkx(), weight=None)
    assert np.corrcoef(np.linalg.norm(places - places[:, None], axis=2).ravel(), hops.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_a_run_that_fails_while_writing_leaves_the_earlier_output_whole(fit, tmp_path, monkeypatch, error):
    def fail(*_):
        raise error

    fit.write(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(folder, "page", fail)
    with pytest.raises(error):
        ew.fit(Table(3, 60).values).write(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_users_file_of_an_outputs_name_that_is_not_written_survives(fit, tmp_path):
    (tmp_path / "stability.csv").write_text("mine")
    fit.write(tmp_path)
    assert (tmp_path / "stability.csv").read_text() == "mine"


def test_a_part_without_a_name_costs_only_the_saved_fit(tmp_path):
    @attrs.frozen
    class Own(ew.weightings.Uniform):
        pass

    with pytest.warns(UserWarning, match="There is no fit.npz. Own has no registered name"):
        ew.fit(Table(3, 60).values, "glasso", weighting=Own()).write(tmp_path)
    assert "Own()" in (tmp_path / "report.html").read_text("utf-8")


def test_a_missing_time_among_the_labels_does_not_spoil_the_file(tmp_path):
    times = pd.Series(pd.date_range("2024", periods=60, tz="UTC")).mask(np.arange(60) == 3)
    ew.fit(pd.DataFrame(Table(3, 60).values).assign(when=times)).save(tmp_path / "fit.npz")
    assert ew.load(tmp_path).row_table(np.arange(60)).when.isna().sum() == 1
