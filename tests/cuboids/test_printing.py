import pandas as pd

from cuboidrules import CuboidMetric


def test_a_cuboid_shows_dates_and_levels_as_such():
    X = pd.DataFrame(
        {
            "day": pd.to_datetime(["2024-01-31", "2024-03-01"]),
            "size": pd.Categorical(["small", "large"], ["small", "large"], ordered=True),
        }
    )
    a, b = CuboidMetric(feature_weights="uniform").fit(X).elementary(X)
    assert repr(a | b) == "Cuboid(day: [2024-01-31, 2024-03-01], size: ['small', 'large'])"
