"""The tuned numbers of the learners. `benchmarks/tune.py` varies them one at a time.

They are read at each use, so that the script can set them. What conditions cost is in
`search/conditions/antecedents.py`, because the kernels compile it in.
"""

from typing import NamedTuple


class Effort(NamedTuple):
    """The work of some rounds of a search."""

    # One round for each. A price that starts high and falls lets the strongest rules in first.
    markups: tuple[float, ...] = (1,)
    n_clusters: int = 0  # To merge in a round, shared among the outputs.
    n_splits: int = 0  # Candidates from splitting present rules, if the loss is smooth.
    patience: int = 4  # A round ends once this many tuned candidates have not paid.
    refines: bool = True  # Else thresholds stay on the edges of bins.


class Prices(NamedTuple):
    """What a unit of a list's cost must gain. docs/method.md has the formula."""

    floor: float  # Against chance.
    length: float  # Against length.
    ceiling: float  # Of the latter, which spares large tables.


class CardEffort(NamedTuple):
    """The work and the prices of a scorecard's search."""

    n_shape_rounds: int  # First, with terms of one column alone.
    n_rounds: int  # After the one that merges.
    floor: float  # Nats for a unit of cost.
    entry: float  # Nats for each column that is tested.
    length: float  # Against length.
    rule_markup: float = 0.3  # What a rule of several columns pays on top, as a share.
    is_thorough: bool = True  # Whether it tunes its terms, and keeps them sound.


# Gains that agree to so many decimals are tied, as row order shows in the later ones.
TIE_DECIMALS = 6
# A printed mean is rounded by at most this share of its rows' deviation.
ROUNDING_SLACK = 0.02

# Sizes of tables.
TINY_TABLE = 40  # Fewer cases prove little. The price falls, and the model says so.
FIRST_SAMPLE = 65_536  # A larger table's list is searched on a sample of this size first.
CARD_SAMPLE = 131_072  # The most rows that a scorecard is searched on, if it has one sum.

# Privacy. From FEWEST_PRIVATE cases on, no figure of a numeric target is of under FEWEST_CASES.
FEWEST_CASES, FEWEST_PRIVATE = 5, 20

GIVEAWAY = 0.1  # A column that alone leaves less of the target unexplained is named.

# Candidates.
N_BANDS = 5  # Of a numeric target, or of a teacher's predictions. Rows merge within a band.
# A round merges about so many clusters or more, within these limits for each output.
ROUND_CLUSTERS, OUTPUT_CLUSTERS = 192, (6, 24)
NEIGHBOURS = 64  # A cluster merges with none but so many rows, the nearest to its first.
LEAST_WIDTH = 0.125  # Of a column's rows. Gaps are measured against a cuboid's width, plus this.
PROBED_POSITIVES = 256  # Merging and shortening look at enough rows to hold so many.
RANKED_ROWS = 8192  # Candidates are ranked on at least so many rows.

# Pockets.
FAR_SHARE = 0.05  # Of a regression's rows, on each side, count as unexpected.
MOST_SURPRISES = 4096  # Unexpected rows of one kind that are merged.
ROWS_PER_SEED = 3  # A cluster starts at one in so many of them.
POCKET_COLUMNS = 5  # At most, before tuning.
POCKET_PRICE = 3.0  # Nats for a unit of cost, in tuning.
POCKET_PATIENCE = 8  # The search ends once so many tuned boxes were no pockets.
DENSE = 0.5  # Nats that a pocket gains for each of its rows, at least.
WORTH_TUNING = DENSE / 8  # The same, before it is tuned.

# The test against chance, in nats.
CHANCE_ENTRY = 4.0
CHANCE_DISCOUNT = 0.9  # On each condition after the first, as the search is not exhaustive.

# Which tables are noisy.
NOISY_SHARE = 0.3  # Of the loss, that neither a first list nor a scorecard removes.
ROWS_TO_TEACH = 80  # Over the cases, and times the classes, this raises that share.
MOST_TAUGHT_CLASSES = 8
MENDED_ERRORS = 0.03  # A first list that mends this share of a huge table's errors will do.

# The rounds of a list.
DRAFT = Effort(markups=(4,), n_clusters=16, n_splits=32, refines=False)
PLAIN_ROUNDS = Effort(markups=(2, 1, 1), n_clusters=32, n_splits=32, patience=8)
TAUGHT_ROUNDS = Effort(markups=(4, 2, 1, 1), n_splits=16)
LAST_ROUNDS = Effort(markups=(1, 1), n_clusters=32, n_splits=32, patience=8)
SHORT_LIST = 12  # Rules. Only a short list is worth moves that start it over.

# The objectives of a list.
ERROR_PRICES = Prices(floor=1, length=0.125, ceiling=2)
TAUGHT_PRICES = Prices(floor=1, length=0.0175, ceiling=16)
LABEL_PRICES = Prices(floor=6, length=0.02, ceiling=16)
VALUE_PRICES = Prices(floor=5, length=0.03, ceiling=32)
ERROR_WEIGHT, LOG_WEIGHT = 0.5, 0.25
MANY_CLASSES_POWER = 0.4  # The floor falls with the classes, which chance seldom gets right.
FENCE = 2.0  # Past this many times the spread of the middle 90%, the search sees values damped.
LEAST_VARIANCE = 1e-3  # Noise is never taken for less than this share of the target's.

# Lists under a budget.
ALERT_ROUND = Effort(n_clusters=32, n_splits=32, patience=8)
ALERT_TURNS = 5  # Such rounds, each at a lower cut-off.
ALERT_PRICE = 0.006  # For a unit of cost, as a share of what the whole budget can gain.

# The teacher.
TEACHER = CardEffort(
    n_shape_rounds=1,
    n_rounds=1,
    floor=0.7,
    entry=1.25,
    length=0.0005,
    rule_markup=0,
    is_thorough=False,
)
TRUST = 0.7  # Its part in the target.
TERM_LUCK = 1.5  # Nats that a unit of its cost is taken to have gained by luck.
TEACHER_ROWS = 128  # The pseudo-rows with which it smooths a rule's shares.

# Scorecards.
CARD = CardEffort(n_shape_rounds=4, n_rounds=5, floor=1.1, entry=1.25, length=0.0007)
VALUE_CARD = CARD._replace(floor=1.25, entry=2, length=0.0006)
CARD_PARENTS, CARD_SPLITS, CARD_ADDED = 8, 24, 8  # In a round: rules split, candidates, new terms.
LEAST_PROGRESS = 1 / 16  # Rounds end once one removes less of the gain so far, or of the loss left.
CLEAN_FLOOR = 0.3  # The share of the floor and the entry that a clean table pays.
TUNE_MARKUP = 1.5  # On a condition that tuning adds, as it tries many.
REFINEMENT = 4.0  # Nats that a threshold must gain to leave its bin's edge, on a noisy table.
NAMING_COST = 0.6  # Of points for one more class.
SCREENING = 0.25  # The share of its price that a split must seem to gain, to be looked at.
RIDGE = 4.0  # Times the square of the share of the loss that is left; for factors, the dispersion.
LEAST_RIDGE = 0.01  # Of that square. With less, pruning underrates pure terms.
FIRM_RIDGE = 0.25  # So much of the ridge is borne by even the largest weight.
LEAST_SHUT_OUT = 0.11  # Each column of a rule shuts out this share of what the others let in.
MOST_CANCELLING = 0.78  # No two terms' points are more opposed, as a correlation.
CLEAR_LEAD = 1.0  # Standard errors by which factors must fit better, on terms chosen for a sum.

# Forests. A member's conditions are cheaper, and some columns are dear to it, drawn at random.
CLASS_MEMBER_PENALTY, VALUE_MEMBER_PENALTY = 0.15, 0.125
DEAR_SHARE, DEAR_COST = 0.3, 8
CLASS_MEMBER_ROUNDS = Effort(markups=(1, 1), n_clusters=16)
VALUE_MEMBER_ROUNDS = Effort(markups=(1, 1, 1), n_clusters=256, patience=32)
LARGE_MEMBER = 20_000  # From so many rows on, a member pays four times as much, to stay short.

# Mixed nearest clusters.
NEAREST_SAMPLE = 32_768  # The most rows that they are searched on.
MIXED_ROUND = Effort(n_clusters=256, n_splits=32)
CLUSTER_PRICES = (1, 0.25, 0.125)  # Nats for a unit of cost, by sweep: strong clusters enter first.
CLUSTER_PRIOR = 2  # A cluster gets average rows, until so many of them lack the largest class.
