"""Recipes as plain data, in files, and in flags."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgewright as ew
from edgewright import models, penalties, selectors, solvers, transforms, weightings
from edgewright.testing import Table

FRAME = pd.DataFrame(Table(nodes=4, rows=200, outliers=5).values, columns=list("abcd"))
MINE = ew.Recipe(models.Laplacian(), weightings.StudentT(4), penalties.MC(0.01, 0.3) + penalties.Tikhonov(0.001))
MINE_IN_TOML = """
model = "laplacian"
weighting = { name = "student-t", nu = 4 }
penalty = [{ name = "mc", strength = 0.01, eta = 0.3 }, { name = "tikhonov", strength = 0.001 }]
"""

numbers = st.none() | st.floats(0.01, 5)
row_weightings = st.builds(weightings.StudentT, numbers) | st.builds(weightings.L1Mahalanobis, numbers, numbers)
terms = st.builds(penalties.MC, numbers, numbers) | st.builds(penalties.L1, numbers) | st.builds(penalties.Group)
nodes = st.sampled_from(["a", "b", 0, 1, 2.5, ("x", 1), pd.Timestamp("2020-01-02")])
pairs = st.lists(st.tuples(nodes, nodes), max_size=3)
matrices = st.just(np.full((3, 3), 2.0)) | st.just(pd.DataFrame(np.full((2, 2), np.inf), ["a", "b"], ["a", "b"]))
recipes = st.builds(
    ew.Recipe,
    st.sampled_from([models.Precision(), models.Laplacian()]),
    st.none() | row_weightings | st.builds(weightings.Cellwise, row_weightings),
    st.none() | terms | st.builds(lambda a, b: a + b, terms, terms),
    st.sampled_from([None, "qp", solvers.PrimalDual(sigma=0.1), solvers.Newton(max_steps=7)]),
    st.none() | st.builds(selectors.CrossValidation, contiguous=st.booleans()),
    st.sampled_from([None, transforms.Standardise(robust=True), transforms.Unskew()]),
    st.builds(
        ew.EdgeRules,
        forbidden=st.none() | pairs | matrices,
        multipliers=st.none() | matrices | st.dictionaries(st.tuples(nodes, nodes), st.floats(0, 3), max_size=3),
    ),
    st.floats(1e-9, 0.1),
)


@given(recipe=recipes)
def test_a_recipe_round_trips_through_json(recipe):
    assert ew.recipe_from_dict(json.loads(json.dumps(ew.recipe_to_dict(recipe)))) == recipe


def test_a_file_gives_the_recipe_even_as_notepad_saves_it(tmp_path):
    (path := tmp_path / "mine.toml").write_bytes(MINE_IN_TOML.replace("lap", "Lap").encode("utf-8-sig"))
    assert ew.read_recipe(path) == MINE


def test_the_file_the_flags_and_python_agree(tmp_path, command):
    FRAME.to_csv(data := tmp_path / "data.csv", index=False)
    (tmp_path / "mine.toml").write_text(MINE_IN_TOML)
    flags = "--model laplacian --weighting student-t --penalty mc+tikhonov --set weighting.nu=4 --set penalty.eta=0.3"
    flags += " --set penalty.strength=0.01 --set penalty.tikhonov.strength=1e-3"
    for k, options in enumerate([["--recipe", tmp_path / "mine.toml"], flags.split()]):
        assert command("fit", data, "--out", tmp_path / str(k), *options)[0] == 0
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / str(k) / "edges.csv"), ew.fit(FRAME, MINE).edges)


def test_a_method_takes_other_parts_and_nested_settings():
    data = {"method": "auto", "weighting__rows": "student-t", "weighting__rows__nu": 7, "selector__threshold": 0.8}
    recipe = ew.recipe_from_dict(data)
    assert recipe.weighting == weightings.Cellwise(weightings.StudentT(7))
    assert recipe.selector == selectors.EdgeTests(0.8, fdr=0.1)
    swapped = ew.fit(FRAME, "glasso", lambda1=0.1, weighting="student-t", transform="as-given")
    np.testing.assert_array_equal(swapped.matrix, ew.fit(FRAME, "tlasso", lambda1=0.1).matrix)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('model = "os.system"', "Unknown model 'os.system'"),
        ('model = "edgewright.models:Laplacian"', "Unknown model"),
        ('model = "laplacian"\nweighting = { name = "student-t", mu = 4 }', "'mu'. The choices are 'nu'"),
        ('model = "laplacian"\nweighting = { nu = 4 }', "needs a name"),
        ('model = "laplacian"\nweighting = { name = "student-t", nu = "4" }', "nu must be a finite number"),
        ('model = "laplacian"\nwieghting = "uniform"', "Did you mean 'weighting'"),
        ('model = "laplacian"\npenalty = 0.1', "The penalty must be a name"),
        ('method = "auto"\nforbidden = [["a", "b", "c"]]', "must be pairs"),
        ('weighting = "uniform"', "needs a method or a model"),
        ("model = laplacian", "not TOML.*line 1"),
    ],
)
def test_a_mistake_in_a_file_is_named(tmp_path, text, message):
    (path := tmp_path / "mine.toml").write_text(text)
    with pytest.raises(ew.SettingError, match=f"mine.toml.*{message}"):
        ew.read_recipe(path)


def test_an_unregistered_part_says_how_to_name_it():
    class Own(weightings.Uniform):
        pass

    with pytest.raises(ew.SettingError, match=r"Own has no registered name.*add_weighting"):
        ew.recipe_to_dict(ew.Recipe(models.Precision(), Own()))


def test_a_setting_is_never_lost_with_the_part_that_held_it():
    with pytest.raises(ew.SettingError, match="lambda1 sets the penalty of 'tlasso', which is replaced"):
        ew.fit(FRAME, "tlasso", nu=5, lambda1=0.1, penalty="mc")
