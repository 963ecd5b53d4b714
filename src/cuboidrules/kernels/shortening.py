"""Cuts merged cuboids down to the few faces that matter."""

from typing import NamedTuple

import numpy as np

from cuboidrules.kernels.bits import copy, count_both, intersect, lowest_bit, popcount
from cuboidrules.kernels.bodies import MAX_TESTS, body_size, copy_body, n_tests, test_size
from cuboidrules.kernels.compiling import helper, kernel
from cuboidrules.kernels.cuboids import Cuboids, Space
from cuboidrules.kernels.index import Bins, allow, passing_rows, run_of
from cuboidrules.kernels.merging import component_test

_MAX_FACES = 8


class Aim(NamedTuple):
    """What a new rule for each output should cover and avoid."""

    wanted: np.ndarray  # int64, (n_outputs, n_words)
    unwanted: np.ndarray  # the same
    n_words: np.ndarray  # int64, (n_outputs,): how many words of rows to look at
    other_weight: np.ndarray  # float64, (n_outputs,): an unwanted row's weight; a wanted one's is 1
    reaching: np.ndarray  # int64, (n_positions, n_words): the rows that reach each position


@helper
def _open_one_side(bins: Bins, low_face: np.ndarray, high_face: np.ndarray) -> bool:
    """Turn an interval's test, held in both, into its two sides. False if it has no values."""
    n_values = bins.start[low_face[0] + 1] - bins.start[low_face[0]] - 1
    first, end = run_of(low_face)
    if first == end:
        return False
    allow(low_face, first, n_values)
    allow(high_face, 1, first)
    return True


@helper
def _add_face(face: np.ndarray, body: np.ndarray) -> None:
    size = n_tests(body)
    for position in range(size):
        if body[position, 0] == face[0]:
            intersect(face, body[position])
            return
    copy(face, body[size])
    if size + 1 < MAX_TESTS:
        body[size + 1, 0] = -1


@kernel
def shorten(
    space: Space,
    bins: Bins,
    at_most: np.ndarray,
    cuboids: Cuboids,
    aim: Aim,
    seeds: np.ndarray,
    max_conditions: int,
    bodies: np.ndarray,
    merits: np.ndarray,
    prints: np.ndarray,
) -> None:
    """Write a short body for each seed: a row of (node, output, position in the list).

    Starting from no test, add the cuboid's face with the best FOIL gain, and keep each prefix.
    `bodies`, `merits` and `prints` are (n_seeds, _MAX_FACES, ...). A prefix's print is equal for
    equal sets of rows.
    """
    n_columns, width = len(space.weights), bodies.shape[3]
    faces = np.empty((2 * n_columns, width), np.int64)
    masks = np.empty((2 * n_columns + 2, at_most.shape[1]), np.int64)
    for seed in range(len(seeds)):
        node, output, position = seeds[seed, 0], seeds[seed, 1], seeds[seed, 2]
        n_words, other_weight = aim.n_words[output], aim.other_weight[output]
        wanted, unwanted = masks[-1][:n_words], masks[-2][:n_words]
        for word in range(n_words):
            wanted[word] = aim.wanted[output, word] & aim.reaching[position, word]
            unwanted[word] = aim.unwanted[output, word] & aim.reaching[position, word]

        n_faces = 0
        for column in range(n_columns):
            component_test(space, bins, cuboids, node, column, faces[n_faces])
            copy(faces[n_faces], faces[n_faces + 1])
            two_sided = not bins.nominal[column] and _open_one_side(
                bins, faces[n_faces], faces[n_faces + 1]
            )
            for face in range(n_faces, n_faces + 1 + two_sided):
                passing_rows(bins.start, at_most, faces[face], masks[n_faces][:n_words])
                if count_both(unwanted, masks[n_faces]) < count_both(unwanted, unwanted):
                    copy(faces[face], faces[n_faces])
                    n_faces += 1

        all_good = n_good = count_both(wanted, wanted) + 0.5
        all_bad = n_bad = count_both(unwanted, unwanted) * other_weight + 0.5
        for step in range(bodies.shape[1]):
            before = np.log(n_good / (n_good + n_bad))
            best_gain, best = 0.0, -1
            for face in range(n_faces):
                good = count_both(wanted, masks[face]) + 0.5
                if -good * before > best_gain:
                    bad = count_both(unwanted, masks[face]) * other_weight + 0.5
                    gain = good * (np.log(good / (good + bad)) - before)
                    if gain > best_gain:
                        best_gain, best = gain, face
            if best < 0:
                break
            body = bodies[seed, step]
            body[0, 0] = -1
            if step:
                copy_body(bodies[seed, step - 1], body)
            _add_face(faces[best], body)
            n_conditions, cost = body_size(bins, body)
            if n_conditions > max_conditions:
                break
            intersect(masks[best], wanted)
            intersect(masks[best], unwanted)
            n_good = count_both(wanted, wanted) + 0.5
            n_bad = count_both(unwanted, unwanted) * other_weight + 0.5
            merits[seed, step] = (
                n_good * np.log(n_good / (n_good + n_bad) * (all_good + all_bad) / all_good) - cost
            )
            fingerprint = output
            for word in range(n_words):
                fingerprint = (fingerprint + (wanted[word] | unwanted[word])) * 0x2545F4914F6CDD1D
                fingerprint ^= fingerprint >> 29
            prints[seed, step] = fingerprint
            if n_bad <= 0.5:
                break
