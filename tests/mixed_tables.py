"""A table with every kind of column, and gaps in each, for the clusterers."""

import numpy as np
import pandas as pd


def customers(n_rows=240, seed=0):
    """Three well-separated segments, and each row's segment."""
    rng = np.random.default_rng(seed)
    segment = rng.integers(3, size=n_rows)
    sizes = ["small", "medium", "large"]
    frame = pd.DataFrame(
        {
            "age": 25 + 20 * segment + rng.normal(size=n_rows),
            "plan": np.array(["trial", "basic", "gold"])[segment],
            "size": pd.Categorical.from_codes(segment, sizes, ordered=True),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(400 * segment + rng.integers(40, size=n_rows), unit="D"),
        }
    )
    frame = frame.mask(rng.random(frame.shape) < 0.02)
    frame["code"] = [f"c{number}" for number in rng.permutation(n_rows)]
    frame["rank"] = 1000 + rng.permutation(n_rows)
    frame["country"] = "NL"
    frame["note"] = np.nan
    return frame, np.array(["new", "steady", "loyal"])[segment]
