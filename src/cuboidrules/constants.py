"""Every tuned number of the rule learners. `benchmarks/tune.py` varies them one at a time.

They are read at each use, so that the script can set them. What conditions cost is in
`search/antecedents.py`, because the kernels compile it in. Prices are for a unit of that cost.
"""

from typing import NamedTuple


class Effort(NamedTuple):
    """The work of a search on one sample."""

    # One round for each. A price that starts high and falls lets the strongest rules in first.
    markups: tuple[float, ...]
    n_bags: int = 2  # In a round, shared among the groups. Every output gets at least one.
    bag_size: int = 16
    least_rows: int = 3  # A smaller cluster gives no candidates once it has merged into another.
    per_cluster: int = 2  # Candidates cut from each cluster.
    patience: int = 7  # A round ends once this many tuned candidates have not paid.
    n_splits: int = 0  # Candidates from splitting present rules, if the loss is smooth.
    n_probed: int = 1024  # Merging and shortening look at enough rows to hold so many positives.
    n_ranked: int = 16_384  # Candidates are first ranked on at least so many rows.
    n_unmerged: int = 0  # So many first rounds only split, which is steadier than merging bags.


class CardEffort(NamedTuple):
    """The work and the prices of a scorecard's search."""

    n_rounds: int
    n_parents: int  # Rules whose rows are split in a round, besides all rows.
    n_splits: int  # Candidates from those splits.
    most_added: int  # In a round.
    cuboid_rounds: tuple[int, ...]  # These also merge clusters.
    tunes: bool
    floor: float  # Nats for a unit of cost.
    relative: float  # Times the gain so far, over 3 + the cost.


# The three row counts that change the algorithm.
TINY_TABLE = 40  # Fewer observations prove little. The price falls, and the model says so.
LARGE_TABLE = 20_000  # A bag's rows lie far apart from here on, so there are more bags.
FIRST_SAMPLE = 65_536  # A larger table is searched on a sample of this size first.

# Privacy. From FEWEST_PRIVATE cases on, no figure of a numeric target is of under FEWEST_CASES.
FEWEST_CASES, FEWEST_PRIVATE = 5, 20

# Bins, bands and merging.
BINS_PER_ROOT = 1.0  # Times the square root of the rows.
FEWEST_BINS = 14
N_BANDS = 5  # Of a numeric target, or of a teacher's predictions. Rows merge within a band.
MERGE_PRECISION = 0.97  # The share of a merged cuboid's rows that must have its output.
MAX_FAILURES = 8  # A cluster retires after this many failed merges.

# The test against chance, in nats.
CHANCE_ENTRY = 4.0
CHANCE_DISCOUNT = 0.9  # On each condition after the first, as the search is not exhaustive.
LUCK = 2.5  # What a condition of an untaught list gains by luck. Its shares are tempered by that.

# The rounds of a list.
FIRST_ROUND = Effort((2.3,), patience=4, n_ranked=4096)
CLASS_ROUNDS = Effort((2, 1.5, 1.2, 1, 1), bag_size=24, least_rows=5, per_cluster=3, patience=6)
VALUE_ROUNDS = Effort((4, 2, 1.3, 1, 1), least_rows=1, patience=8, n_splits=24)
LARGE_ROUNDS = Effort((1.5, 1), n_bags=16, least_rows=1, patience=3)
NOISY_ROUNDS = Effort((1, 1), patience=4, n_splits=24)
SWAP_ROUNDS = Effort((2.3, 1.5, 1, 1), n_splits=24)
TAUGHT_ROUNDS = Effort(
    (6, 2.5, 1, 1, 1), 12, patience=9, n_splits=24, n_probed=256, n_ranked=8192, n_unmerged=4
)
TAUGHT_VALUE_ROUNDS = Effort(
    (6, 2.5, 1, 1), patience=6, n_splits=32, n_probed=256, n_ranked=3072, n_unmerged=2
)
# All rows leave little room for chance, so these let rules in cheaply.
LATE_ROUNDS = Effort((0.85, 1.5), n_bags=16, least_rows=1, patience=3)
LONG_LATE_ROUNDS = Effort((1,), n_bags=32, least_rows=1, patience=5, n_splits=32)
SHORT_LIST = 12  # Rules. Only a short list is worth moves that start it over.

# Clean classes: errors, and some log loss.
ERROR_WEIGHT, LOG_WEIGHT = 0.5, 0.25
LATE_LOG_WEIGHT = 0.15  # On all rows of a noisy table, where shares alone would crowd a list.
ERROR_FLOOR = 0.65
NOISY_ERROR_RATE = 0.3  # Here the floor has doubled.
MANY_CLASSES_POWER = 0.38  # The floor falls with the classes, which chance seldom gets right.
ERROR_PER_ROW, ERROR_PER_GAIN, ERROR_PER_LOSS = 0.035, 0.22, 0.56  # Limits of the relative price.
LEAST_RELATIVE = 4.0
ERROR_CEILING = 1.6

# Noisy classes: log loss, in nats.
NOISY_FLOOR, TAUGHT_FLOOR = 4.2, 1.31
ORDERED_FLOOR = 0.7  # The share that a falling or monotone list pays, as chance finds fewer.
NOISY_RELATIVE, NOISY_CEILING = 0.022, 8.0
NOISY_REFINEMENT = 4.0  # What a threshold must gain to leave its bin's edge.
TAUGHT_ERROR_WEIGHT = 1.0

# Values: squared error, with the target's variance as the unit.
VALUE_FLOOR, TAUGHT_VALUE_FLOOR = 4.5, 2.0
VALUE_RELATIVE, TAUGHT_VALUE_RELATIVE = 0.0175, 0.022
VALUE_CEILING = 14.0
FENCE = 2.0  # Past this many times the spread of the middle 90%, the search sees values damped.
LEAST_VARIANCE = 1e-3  # Noise is never taken for less.

# The teacher.
TEACHER = CardEffort(4, 8, 24, 12, (), False, 1.2, 0.005)
VALUE_TEACHER = CardEffort(3, 4, 24, 12, (), False, 1.8, 0.01)
NOISY_CLASSES, NOISY_VALUES = 0.3, 0.2  # The share of the loss that a noisy table leaves.
ROWS_TO_TEACH = 80  # Over the rows, and times the classes, this raises that share.
MOST_TAUGHT_CLASSES = 8
MENDED_ERRORS = 0.05  # A list that mends this share of an ample table's errors needs no teacher.
LEAD_PRICE = 3.0  # Nats, by which a teacher must lead for each unit of its further cost.
TRUST, VALUE_TRUST = 0.7, 0.6  # The teacher's part in the target.
TEACHER_ROWS = 80  # The pseudo-rows with which it smooths a rule's shares.

# Scorecards.
CARD = CardEffort(8, 8, 24, 8, (0, 2), True, 1.2, 0.012)
VALUE_CARD = CardEffort(6, 8, 24, 8, (0, 2), True, 1.8, 0.0052)
CUBOID_TERMS = Effort((), bag_size=12, n_probed=256)
CARD_SAMPLE = 131_072  # The most rows that a scorecard is searched on.
SURE_FLOOR = 3.7  # Nats. The floor starts here, and falls as modest effects are found.
MODEST = 8  # A modest effect gains at most so many times that.
CLEAN_FLOOR = 0.3  # The share of the floor that a clean table pays.
TUNE_MARKUP = 1.5  # On a condition that tuning adds, as it tries many.
NAMING_COST = 0.6  # Of points for one more class.
SCREENING = 0.3  # The share of its price that a split must seem to gain, to be looked at.
RIDGE, VALUE_RIDGE = 5.0, 1.0  # Times the square of the share of the loss that is left.
LONE_RIDGE = 0.8  # The share of that which is waived at the start, as lone effects may be large.
LEAST_RIDGE = 0.01  # Of that square. With less, pruning underrates pure terms.

# Forests. A member's conditions are cheaper, and some columns are dear to it, drawn at random.
CLASS_MEMBER_PENALTY, VALUE_MEMBER_PENALTY = 0.2, 0.15
DEAR_SHARE, DEAR_COST = 0.3, 11
CLASS_MEMBER_ROUNDS = Effort((1, 1), bag_size=8, least_rows=2, patience=4)
LARGE_CLASS_MEMBER_ROUNDS = Effort((4, 4), n_bags=12, bag_size=8, least_rows=1)
VALUE_MEMBER_ROUNDS = Effort((1, 1, 1), n_bags=80, bag_size=4, least_rows=1, patience=8)
LARGE_VALUE_MEMBER_ROUNDS = Effort((4, 4, 4), n_bags=80, bag_size=4, least_rows=1, patience=8)
