"""Recognises row numbers and ids. In a sorted table they would give the answer away.

Plain names are `Unnamed: 0`, `index`, `row`, `#`, `PassengerId` and `CLIENTNUM`. `S.No.`, `pk` and
`seq` need nearly consecutive numbers. So do R's `X`, `case` and `line`, in over 100 rows.
"""

import re
from functools import lru_cache

import numpy as np

FEWEST_IDS = 30  # Fewer distinct whole numbers may be a coincidence.

_STORED_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1|level_0|__index_level_\d+__")
_SMALL_EXAMPLE = 100  # Up to so many rows, X = 1, 2, ... is an input.

# The patterns below are for names as `_words` spells them.
_PERSON = (
    "account|applicant|borrower|client|cust|customer|donor|employee|member|participant|passenger"
    "|patient|person|policyholder|respondent|student|subject|subscriber|user|visitor"
)
_HOLDER = f"{_PERSON}|acct|card|case|contract|device|driver|emp|family|household|loan|player|policy"
_RECORD = (
    f"{_HOLDER}|application|booking|claim|invoice|order|record|row|serial|ticket|transaction|txn"
)
_NUMBER = "id|no|nr|nbr|num|number|key|ref|uuid"
_PERSON_ID = re.compile(
    rf"(.+ )?(({_HOLDER}|phone) ?({_NUMBER})|({_PERSON}) ?(code|name)|e ?mail( address)?)"
    rf"|{_PERSON}|id ({_HOLDER})|u?u?id|ssn|iban|msisdn|phone|full ?name"
)
_ID = re.compile(
    rf"#|index|idx|row|no|nr|row ?(index|names?)|(.+ )?id|id .+|(.+ )?({_RECORD}) ?({_NUMBER}|#)"
)
# These may name a quantity too, so the numbers must also lie close together.
_MAYBE_ID = re.compile(
    rf"column1|c0|pk|key|obs|seq|.*id|.+({_NUMBER}|#)|.+ (id .+|index|idx|seq)"
    rf"|(no|nr|num) ({_RECORD})"
)
# These only end in the letters of `_NUMBER`.
_PLAIN_WORD = re.compile(
    r".*(paid|valid|liquid|fluid|solid|acid|lipid|hybrid|humid|rapid|covid|thyroid|steroid|opioid"
    r"|android|medicaid|casino|latino|platinum|turkey|whiskey|hockey"
    r"|\b(aid|laid|(over|under|out|max|min)?bid|grid|kid|lid|mid|a?void|mono|piano))"
)
# And these may be the input of a small example. R's `read.csv` calls a blank header cell X.
_RUNNING = re.compile(rf"{_NUMBER}|{_RECORD}|counter|line|observation|sequence")
_R_INDEX = re.compile(r"X(\.\d+)?")
_PLACE = re.compile(
    r"(.+ )?(agent|batch|branch|brand|city|clinic|county|dealer|district|hospital|line|lot|machine"
    r"|merchant|model|office|plant|post(al)?|product|region|route|school|shop|site|sku|station|store"
    rf"|supplier|town|vendor|zip)( ?({_NUMBER}|code|name))?"
)


def is_row_id(name: str, values: np.ndarray, names: list[str]) -> bool:
    """Whether a column of numbers is a stored index, or distinct whole numbers named like an id."""
    if not _may_name_a_row(name, len(values) <= _SMALL_EXAMPLE or len(names) == 1):
        return False
    start = values[:1000]
    if 5 * len(np.unique(start)) <= len(start):  # Codes repeat early. This spares a look at all.
        return False
    numbers = values[~np.isnan(values)]
    if len(numbers) < max(3, len(values) / 2) or (numbers != np.floor(numbers)).any():
        return False
    # A file's blank header cell is named column1. Without any header, column2 follows.
    if _STORED_INDEX.fullmatch(name) or (name == "column1" and "column2" not in names):
        return 5 * len(np.unique(numbers)) > len(numbers)  # Joined tables repeat their numbers.
    if names_an_id(name):
        return len(np.unique(numbers)) > 0.95 * len(numbers)  # A few rows may stand twice.
    return is_dense(numbers)


def is_dense(values: np.ndarray) -> bool:
    """Whether a column is a running number: whole, never repeated, and with few holes."""
    holes = 3 if len(values) >= FEWEST_IDS else 1
    if not len(values) - 1 <= float(values.max()) - float(values.min()) < holes * len(values):
        return False
    return bool((values % 1 == 0).all()) and len(np.unique(values)) == len(values)


@lru_cache(4096)
def names_an_id(name: str) -> bool:
    """As `PassengerId`, `CLIENTNUM` and `store_id` do."""
    return bool(_ID.fullmatch(_words(name)))


@lru_cache(4096)
def names_a_person(name: str) -> bool:
    """As `customer_id`, `patient` and `email` do, and `store_id` does not."""
    return bool(_PERSON_ID.fullmatch(_words(name)))


@lru_cache(4096)
def names_a_place(name: str) -> bool:
    """As `branch`, `lot` and `store_id` do. What holds for one of these can be a finding."""
    return bool(_PLACE.fullmatch(_words(name)))


@lru_cache(4096)
def _may_name_a_row(name: str, is_example: bool) -> bool:
    if _STORED_INDEX.fullmatch(name) or names_an_id(name):
        return True
    if _MAYBE_ID.fullmatch(_words(name)):
        return not _PLAIN_WORD.fullmatch(_words(name))
    return not is_example and bool(_R_INDEX.fullmatch(name) or _RUNNING.fullmatch(_words(name)))


def _words(name: str) -> str:
    """`PolicyNumber` and `POLICY_NUMBER` are both `policy number`."""
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
