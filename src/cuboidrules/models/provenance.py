"""Where a model came from, and what its reader should know about the fit."""

from dataclasses import dataclass

from cuboidrules.cuboids.conditions import Condition


@dataclass(frozen=True, slots=True)
class ColumnScale:
    """How `what_if` measures a change in one column, and what a sensible new value is."""

    column: str
    weight: float  # In the cuboid metric, as is the scale.
    scale: float
    step: float = 1.0  # New values are multiples of it.
    whole: bool = False  # No value lies between two steps.
    typical: float = 0.0  # A round value near the median, to fill in for a missing one.
    span: tuple[float, float] | None = None  # The range of training, in round values.
    values: tuple[float, ...] = ()  # All that a coded column holds.


@dataclass(frozen=True, slots=True)
class OneHot:
    """Columns of 0 and 1 that spell one symbol between them, so at most one is 1 in a row."""

    columns: tuple[str, ...]
    is_complete: bool = True  # Otherwise some rows have none, as when the first was dropped.


@dataclass(frozen=True, slots=True)
class Provenance:
    """The facts about a fit that text, exports and the report state.

    Parameters
    ----------
    learned : bool, default=True
        False for typed rules, whose schema holds only the columns that they test.
    notes : tuple of str
        Whole sentences, such as that a limit cut the model short.
    min_rows : float, optional
        As the user gave it: rows, or a share if below 1.
    monotonic : tuple of (str, int)
        Each constrained column, with 1 or -1.
    n_fixed_rules : int, default=0
        So many first rules were written by the user.
    decision : str, optional
        A sentence that says how `decide` chose the outcomes.
    scales : tuple of ColumnScale
        The cuboid metric of the tested columns.
    p : float, optional
        The metric's exponent. By default 1.
    cases : tuple of float
        The independent cases that the counted rows are worth: of each class, or in a regression of
        all rows. If empty, the counts are taken as cases.
    importances : tuple of (str, float)
        The estimator's `feature_importances_` that are above 0, by column.
    is_falling : bool, default=False
        Whether the event's probability falls from the first learned rule to ELSE.
    grouped_by : tuple of str
        The columns that the rows of one case shared in training.
    has_amounts : bool, default=False
        Whether the counted rows had weights that are no counts of cases.
    one_hot : tuple of OneHot
        The one-hot groups that the tested columns belong to.
    costs : tuple of tuples
        `costs[true][predicted]`, if `decide` chose the outcomes by them.
    band_rows : tuple of (condition, float)
        The counted rows in each band of each tested column, which `monitor` compares with.
    error_quantiles : tuple of tuples
        Of a regression's targets less its predictions, for each rule or band of scores.
    has_negatives : bool, default=False
        Whether a regression's counted rows had a target below 0.
    """

    learned: bool = True
    notes: tuple[str, ...] = ()
    min_rows: float | None = None
    monotonic: tuple[tuple[str, int], ...] = ()
    n_fixed_rules: int = 0
    decision: str | None = None
    scales: tuple[ColumnScale, ...] = ()
    p: float | None = None
    cases: tuple[float, ...] = ()
    importances: tuple[tuple[str, float], ...] = ()
    is_falling: bool = False
    grouped_by: tuple[str, ...] = ()
    has_amounts: bool = False
    one_hot: tuple[OneHot, ...] = ()
    costs: tuple[tuple[float, ...], ...] = ()
    band_rows: tuple[tuple[Condition, float], ...] = ()
    error_quantiles: tuple[tuple[float, ...], ...] = ()
    has_negatives: bool = False

    def after_edit(self) -> Provenance:
        """Keep what still holds once the rules have changed.

        Returns
        -------
        Provenance
        """
        return Provenance(
            self.learned,
            scales=self.scales,
            p=self.p,
            grouped_by=self.grouped_by,
            one_hot=self.one_hot,
        )
