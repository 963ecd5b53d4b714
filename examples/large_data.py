"""Fit and score Parquet files with Dask, a few at a time. Needs the `dask` extra."""

import tempfile

import dask.dataframe as dd
import numpy as np
import pandas as pd

from cuboidrules import CuboidClassifier

rng = np.random.default_rng(0)
with tempfile.TemporaryDirectory() as folder:
    for month in range(1, 7):
        part = pd.DataFrame({"amount": rng.integers(1000, size=100_000)})
        part["channel"] = rng.choice(["app", "shop", "web"], len(part))
        part["fraud"] = (part["amount"] >= 990) & (part["channel"] == "web")
        part.to_parquet(f"{folder}/{month}.parquet")

    payments = dd.read_parquet(folder)
    rules = CuboidClassifier().fit(payments[["amount", "channel"]], payments["fraud"]).rules_
    print(rules)
    print("Suspect payments:", rules.predict(payments).sum().compute())
