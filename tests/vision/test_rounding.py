import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from flawline.vision.quantising.rounding import LARGEST_WEIGHT, round_weights


@given(st.integers(0, 1000))
def test_weights_rounded_with_feedback_fit_7_bits_and_err_less_than_each_rounded_alone(seed):
    rng = np.random.default_rng(seed)
    alike = rng.normal(size=(2000, 6)) @ rng.normal(size=(6, 36)) + 0.2 * rng.normal(size=(2000, 36))
    inputs, weights = np.column_stack([40 * alike, np.ones(2000)]), rng.normal(size=(8, 37))

    whole, steps = round_weights(weights, inputs.T @ inputs)

    def error(integers):
        return np.std(inputs @ (integers * steps[:, None] - weights).T)

    assert np.array_equal(whole, np.rint(whole))
    assert np.abs(whole[:, :-1]).max() <= LARGEST_WEIGHT
    assert error(whole) < 0.6 * error(np.rint(weights / steps[:, None]))
