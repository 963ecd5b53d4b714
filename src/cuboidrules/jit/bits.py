"""Bit strings as arrays of int64 words: bit i is bit i % 64 of word i // 64."""

from typing import Any

import numpy as np
from numba import boolean
from numba.extending import intrinsic

from cuboidrules.jit.compiling import INTERPRETED, favour_size, helper, inlined


def _popcount(_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


def _lowest_bit(_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(boolean, True))

    return word(word), generate


# For kernels only.
popcount: Any = intrinsic(_popcount)
lowest_bit: Any = intrinsic(_lowest_bit)  # The position of the lowest set bit; the word is not 0.
if INTERPRETED:
    popcount = lambda word: np.int64((int(word) % 2**64).bit_count())  # noqa: E731
    lowest_bit = lambda word: np.int64((int(word) & -int(word)).bit_length() - 1)  # noqa: E731
as_int: Any = np.int64  # A constant passed bare would compile its callee once more.


@inlined
def word_of(bit: int) -> int:
    return bit >> 6


@inlined
def mask_of(bit: int) -> int:
    """The word in which only this bit is set."""
    return 1 << (bit & 63)


@helper
def fill(array: np.ndarray, value: Any) -> None:
    # Loops, here and in `copy`, because slice assignment takes seconds to compile.
    for position in range(len(array)):
        array[position] = value


@helper
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for position in range(len(target)):
        target[position] = source[position]


@helper
def intersect(other: np.ndarray, target: np.ndarray) -> None:
    for word in range(len(target)):
        target[word] &= other[word]


@helper
def count_both(first: np.ndarray, second: np.ndarray) -> int:
    """Count the bits set in both, over the length of `first`."""
    total = 0
    for word in range(len(first)):
        total += popcount(first[word] & second[word])
    return total


@helper
def list_bits(words: np.ndarray, positions: np.ndarray) -> int:
    """Write the positions of the set bits, and return how many there are."""
    favour_size()
    count = 0
    for word in range(len(words)):
        remaining = words[word]
        while remaining:
            positions[count] = word * 64 + lowest_bit(remaining)
            remaining &= remaining - 1
            count += 1
    return count


def pack(flags: np.ndarray) -> np.ndarray:
    """Turn booleans into bit strings, along the last axis."""
    n_flags = flags.shape[-1]
    padded = np.zeros((*flags.shape[:-1], -(-n_flags // 64) * 64), dtype=bool)
    padded[..., :n_flags] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view(np.int64)


def unpack(words: np.ndarray) -> np.ndarray:
    """Turn bit strings into zeros and ones, along the last axis."""
    return np.unpackbits(words.view(np.uint8), axis=-1, bitorder="little")


def list_set(words: np.ndarray) -> np.ndarray:
    """The positions of a bit string's set bits. Kernels have `list_bits`."""
    return unpack(words).view(bool).nonzero()[0]


def count_bits(words: np.ndarray) -> np.ndarray:
    """Count the set bits, along the last axis."""
    # Of a signed word, NumPy would count those of its absolute value.
    return np.bitwise_count(words.view(np.uint64)).sum(axis=-1, dtype=np.int64)
