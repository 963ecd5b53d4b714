"""Times the peers' fits. Preparing their input is never on the clock."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from suite import generated, seconds


def one_hot(X: pd.DataFrame) -> np.ndarray:
    """The input that scikit-learn's trees work on, so that `fit` has nothing to convert."""
    return pd.get_dummies(X).to_numpy(np.float32, na_value=np.nan)


def sklearn_seconds(estimator: BaseEstimator, X: pd.DataFrame, y: pd.Series) -> float:
    inputs = one_hot(X)
    target = y.to_numpy() if y.dtype.kind in "if" else pd.factorize(y)[0]
    return seconds(lambda: estimator.fit(inputs, target))


@contextmanager
def jrip_timer(jar: Path) -> Iterator[Callable[[pd.DataFrame, pd.Series], float]]:
    """Yield a function that times Weka's JRip on a table, always in the same warm JVM."""
    command = ["java", "-cp", str(jar), str(Path(__file__).with_name("TimeJRip.java"))]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jvm,
    ):

        def jrip_seconds(X: pd.DataFrame, y: pd.Series) -> float:
            path = Path(folder, "table.arff")
            path.write_text(_arff(X.assign(target=y.astype("category"))))
            print(path, file=jvm.stdin, flush=True)
            return float(jvm.stdout.readline())

        for n_rows in (500, 1000, 2000):
            jrip_seconds(*generated(n_rows))
        yield jrip_seconds


def _arff(frame: pd.DataFrame) -> str:
    """Names and symbols are replaced by their positions, so nothing needs quoting."""
    header, columns = ["@relation table"], {}
    for index, (_, column) in enumerate(frame.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes = range(max(1, len(column.cat.categories)))
            header.append(f"@attribute a{index} {{{','.join(map(str, codes))}}}")
            columns[index] = column.cat.codes.astype("Int32").mask(column.isna())
        else:
            header.append(f"@attribute a{index} numeric")
            columns[index] = column.astype(float)
    rows = pd.DataFrame(columns).to_csv(header=False, index=False, na_rep="?")
    return "\n".join([*header, "@data", rows])
