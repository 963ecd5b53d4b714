import numpy as np
import pandas as pd
import pytest
from mixed_tables import customers

from cuboidrules.tables.numeric_encoding import NumericEncoding
from cuboidrules.tables.reading import read_like, read_table


def encode(frame, new=None):
    table = read_table(frame)
    return NumericEncoding.learn(table).encode(
        read_like(frame if new is None else new, table.schema)
    )


def test_numbers_are_standardized_and_symbols_and_gaps_are_flagged():
    frame = pd.DataFrame({"x": [1, 2, 3, 6, None], "colour": ["a", "a", None, None, "rare"]})
    expected = [[-4 / 3, 0, 0, 1], [-2 / 3, 0, 0, 1], [0, 0, 1, 0], [2, 0, 1, 0], [0, 1, 0, 0]]
    np.testing.assert_allclose(encode(frame), expected)
    new = pd.DataFrame({"x": [4.5], "colour": ["unseen"]})
    np.testing.assert_allclose(encode(frame, new), [[1, 0, 0, 0]])


def test_ids_constants_and_empty_columns_change_nothing():
    frame, _ = customers()
    ignored = NumericEncoding.learn(read_table(frame)).ignored
    assert ignored == ("code", "rank", "country", "note")
    np.testing.assert_array_equal(encode(frame), encode(frame.drop(columns=list(ignored))))


def test_a_running_number_is_kept_when_there_is_nothing_else():
    assert len(np.unique(encode(np.arange(100)[:, None]))) == 100


def test_many_symbols_give_a_bounded_width():
    assert encode(pd.DataFrame({"town": [f"t{n % 500}" for n in range(2000)]})).shape == (2000, 32)


def test_a_nearly_constant_column_does_not_outweigh_the_others():
    assert np.ptp(encode(np.eye(1000)[:, :1])) == pytest.approx(8)


def test_row_order_does_not_change_the_encoding():
    frame, _ = customers()
    np.testing.assert_array_equal(encode(frame), encode(frame[::-1])[::-1])


@pytest.mark.parametrize("values", [[-1.7e308, 0, 1.7e308], [1e-300, 2e-300, 3e-300]])
def test_extreme_values_are_standardized_like_any_others(values):
    np.testing.assert_allclose(encode(np.array(values)[:, None])[:, 0], [-1.5, 0, 1.5], atol=1e-9)


def test_a_table_without_information_still_has_a_column():
    assert encode(pd.DataFrame({"same": [1, 1]})).tolist() == [[0], [0]]
