import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewright.penalties import L1, MC, Tikhonov

positive = st.floats(0.05, 5)


@given(strength=positive, eta=positive, size=positive)
def test_slopes_match_finite_differences(strength, eta, size):
    for penalty in L1(strength), MC(strength, eta), MC(strength, eta) + L1(0.3) + Tikhonov(2.0):
        below, above = penalty.value(np.array([size - 1e-7, size + 1e-7]))
        assert (above - below) / 2e-7 == pytest.approx(penalty.slope(np.array([size]))[0], abs=1e-5)
        assert penalty.value(np.zeros(1))[0] == 0


@given(eta=positive, size=st.floats(0, 6))
def test_mc_matches_its_moreau_form(eta, size):
    grid = np.linspace(0, 6, 60_001)
    envelope = (grid + (size - grid) ** 2 / (2 * eta)).min()
    assert MC(1.0, eta).value(np.array([size]))[0] == pytest.approx(size - envelope, abs=1e-6)


def test_sums_flatten_and_add_their_ridges():
    penalty = (MC(0.1, 0.3) + Tikhonov(0.25)) + (L1(0.2) + Tikhonov(0.5))
    assert len(penalty.terms) == 4
    assert penalty.ridge == 0.75
    assert not penalty.convex
    assert (L1(0.2) + Tikhonov(0.5)).convex


def test_only_the_strength_that_was_left_out_is_filled_in():
    assert (MC(eta=0.3) + L1(0.2) + Tikhonov()).with_strength(7.0) == MC(7.0, 0.3) + L1(0.2) + Tikhonov(0.0)
