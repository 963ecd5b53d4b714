"""Vary the learners' constants one at a time, and see what each is worth.

    python benchmarks/tune.py DATA --suites applied --constants TRUST TAUGHT_ROUNDS.patience
    python benchmarks/tune.py DATA --suites applied --try "TRUST=0" "TRUST=1 TAUGHT_PRICES.floor=2"
    python benchmarks/tune.py DATA --suites applied classification --merging

Choose on the tuning half (every other table, from the first), and read the other half as the
check. Each constant is halved and doubled. A change of any kind moves a suite's score by about 0.1
points and a half's by more, so judge by trends, and against the conditions that a gain costs.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from scores import measure, print_figures
from suite import SUITES, benchmark_parser, estimator, load_suite, setting

from cuboidrules import constants

# These must stay below 1, so it is their distance from 1 that is halved.
SHARES = ("TRUST", "CHANCE_DISCOUNT")


@contextmanager
def changed(settings: dict[str, object]) -> Iterator[None]:
    """Set constants, or fields of them such as CARD.floor, for a while."""
    with ExitStack() as stack:
        for path, value in settings.items():
            name, _, field = path.partition(".")
            whole = getattr(constants, name)._replace(**{field: value}) if field else value
            stack.enter_context(patch.object(constants, name, whole))
        yield


def neighbours(path: str) -> list[dict[str, object]]:
    name, _, field = path.partition(".")
    whole = getattr(constants, name)
    value = getattr(whole, field) if field else whole
    # A price may be written as a whole number, and still have a half.
    kind = type(whole).__annotations__[field] if field else type(value)
    doubled = 1 - (1 - value) / 2 if path in SHARES else value * 2
    return [{path: kind(value / 2)}, {path: doubled}]


def parsed(text: str) -> dict[str, object]:
    return dict(map(setting, text.split()))


def main() -> None:
    parser = benchmark_parser(__doc__, models=["list"])
    add = parser.add_argument
    add("--suites", nargs="+", choices=SUITES, default=["applied"])
    add("--constants", nargs="+", default=[], metavar="NAME", help="halve and double each")
    add("--try", nargs="+", default=[], dest="trials", metavar="'NAME=VALUE ...'")
    add("--merging", action="store_true", help="compare with candidates from unmerged rows")
    add("--folds", type=int, default=5)
    options = parser.parse_args()
    trials = [{}, *(each for path in options.constants for each in neighbours(path))]
    trials += map(parsed, options.trials)
    for suite in options.suites:
        datasets = list(load_suite(options.data, suite, options.tables))
        for model in options.models:
            learner, results = estimator(model, datasets[0].regression, **dict(options.set)), {}
            for settings in trials:
                label = ", ".join(f"{name}={value}" for name, value in settings.items())
                with changed(settings):
                    results[label or "defaults"] = measure(learner, datasets, n_folds=options.folds)
            if options.merging:
                # Every row stays a cluster.
                with patch("cuboidrules.search.candidates.merging.merge_nearest"):
                    results["no merging"] = measure(learner, datasets, n_folds=options.folds)
            for half, rows in {"all": None, "tuning half": 0, "other half": 1}.items():
                chosen = slice(None) if rows is None else slice(rows, None, 2)
                tables = {label: frame.iloc[chosen] for label, frame in results.items()}
                print_figures(f"{model} on {suite}: {half}", "Constants", tables)


if __name__ == "__main__":
    main()
