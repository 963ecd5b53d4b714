"""Plain, slow versions of the classical methods. They share no code with the package."""

import math
from fractions import Fraction
from itertools import combinations, pairwise
from statistics import fmean

import numpy as np

VALUES = np.array([1, 2, 3, 9, 10, 11, 12, 25.0])[:, None]
FIVE_POINTS = np.array(
    [[0, 1, 2, 2, 3], [1, 0, 2, 4, 3], [2, 2, 0, 1, 5], [2, 4, 1, 0, 3], [3, 3, 5, 3, 0]]
)


def column(*values):
    return np.array(values, dtype=float)[:, None]


def rows_with_duplicates(seed, n_rows=30, grid=False):
    """Random rows, about a quarter of them copies. On a grid, many distances tie too."""
    rng = np.random.default_rng(seed)
    shape = n_rows, 1 + seed % 4
    rows = rng.integers(6, size=shape).astype(float) if grid else rng.normal(size=shape)
    rows[rng.integers(n_rows, size=n_rows // 4)] = rows[rng.integers(n_rows, size=n_rows // 4)]
    return rows


def distances(rows, p=2):
    def distance(one, other):
        gaps = [abs(a - b) for a, b in zip(one, other, strict=True)]
        if p == 2:
            return math.sqrt(sum(gap * gap for gap in gaps))
        return max(gaps) if p == math.inf else sum(gap**p for gap in gaps) ** (1 / p)

    rows = np.asarray(rows).tolist()
    return [[distance(one, other) for other in rows] for one in rows]


def labels_of(clusters):
    numbered = enumerate(sorted(clusters, key=min))
    label_of = {row: label for label, cluster in numbered for row in cluster}
    return [label_of[row] for row in sorted(label_of)]


def components(rows, edges):
    groups = [{row} for row in rows]
    for edge in edges:
        joined = [group for group in groups if group & set(edge)]
        groups = [group for group in groups if group not in joined] + [set().union(*joined)]
    return groups


def lloyd(rows, means):
    while True:
        labels = [min(range(len(means)), key=lambda k: math.dist(row, means[k])) for row in rows]
        clusters = [np.flatnonzero(np.equal(labels, k)) for k in range(len(means))]
        moved = np.array([rows[cluster].mean(axis=0) for cluster in clusters])
        if np.array_equal(moved, means):
            return labels_of(clusters)
        means = moved


def medoid_cost(d, medoids):
    return sum(min(row[medoid] for medoid in medoids) for row in d)


def dbscan(d, eps, min_samples):
    rows = range(len(d))
    cores = [row for row in rows if sum(gap <= eps for gap in d[row]) >= min_samples]
    links = [(a, b) for a, b in combinations(cores, 2) if d[a][b] <= eps]
    groups = sorted(components(cores, links), key=min)
    reached = [
        next((k for k, group in enumerate(groups) if any(d[row][c] <= eps for c in group)), -1)
        for row in rows
    ]
    order = list(dict.fromkeys(label for label in reached if label >= 0))
    return cores, [order.index(label) if label >= 0 else -1 for label in reached]


def merge_down(n_rows, n_clusters, gap):
    clusters, heights = [(row,) for row in range(n_rows)], []
    while len(clusters) > n_clusters:
        one, other = min(combinations(clusters, 2), key=lambda pair: gap(*pair))
        heights.append(gap(one, other))
        clusters = sorted([*set(clusters) - {one, other}, tuple(sorted(one + other))])
    return labels_of(clusters), heights


def agglomerate(rows, n_clusters, linkage):
    d = distances(rows)

    def gap(one, other):
        if linkage == "centroid":
            return math.dist(rows[list(one)].mean(axis=0), rows[list(other)].mean(axis=0))
        combine = {"single": min, "complete": max, "average": fmean}[linkage]
        return combine([d[a][b] for a in one for b in other])

    return merge_down(len(rows), n_clusters, gap)


def cure(rows, n_clusters, n_representatives, shrink):
    known = {}

    def representatives(cluster):
        if cluster not in known:
            members = rows[list(cluster)].tolist()
            centre = [float(sum(map(Fraction, v)) / len(v)) for v in zip(*members, strict=True)]
            chosen = []
            while members and len(chosen) < n_representatives:
                far = [min(math.dist(m, c) for c in chosen or [centre]) for m in members]
                first = next(at for at, gap in enumerate(far) if math.isclose(gap, max(far)))
                chosen.append(members.pop(first))
            known[cluster] = np.array(chosen) + shrink * (np.array(centre) - chosen)
        return known[cluster]

    def gap(one, other):
        return min(math.dist(a, b) for a in representatives(one) for b in representatives(other))

    return merge_down(len(rows), n_clusters, gap)


def diana(d):
    """Every partition, from one cluster on, and the heights. Exact, through fractions."""
    d = [[Fraction(gap) for gap in row] for row in d]

    def mean(row, group):
        others = [d[row][other] for other in group if other != row]
        return sum(others) / len(others) if others else 0

    def width(cluster):
        return max(d[a][b] for a in cluster for b in cluster)

    clusters, heights = [list(range(len(d)))], []
    partitions = [labels_of(clusters)]
    while len(clusters) < len(d):
        rest = max((cluster for cluster in sorted(clusters) if len(cluster) > 1), key=width)
        heights.append(float(width(rest)))
        splinter = []
        while len(rest) >= 2:
            scores = [mean(row, rest) - mean(row, splinter) for row in rest]
            if splinter and max(scores) <= 0:
                break
            splinter.append(rest.pop(scores.index(max(scores))))
        clusters.append(sorted(splinter))
        partitions.append(labels_of(clusters))
    return partitions, heights


def kruskal(d):
    edges, group_of = [], list(range(len(d)))
    for a, b in sorted(combinations(range(len(d)), 2), key=lambda pair: d[pair[0]][pair[1]]):
        if group_of[a] != group_of[b]:
            group_of = [group_of[a] if group == group_of[b] else group for group in group_of]
            edges.append((a, b))
    return edges


def zahn(d, factor, depth, n_clusters):
    weight = {(a, b): d[a][b] for a, b in kruskal(d)}
    edges = sorted(weight, key=lambda edge: (-weight[edge], edge))

    def is_inconsistent(edge):
        reached, near = set(edge), []
        for _ in range(depth):
            near = [other for other in edges if other != edge and reached & set(other)]
            reached = reached.union(*near)
        return near and weight[edge] > factor * fmean(weight[other] for other in near) + 1e-12

    while len(d) - len(edges) != n_clusters:
        candidates = [edge for edge in edges if is_inconsistent(edge)]
        if not candidates and n_clusters is None:
            break
        edges.remove((candidates or edges)[0])
    return labels_of(components(range(len(d)), edges))


def tv_tree(rows, tol, order, min_share, max_clusters):
    def active(part):
        return np.ptp(rows[part], axis=0) <= tol

    def best_sides(part):
        options = []
        for f in np.flatnonzero(~active(part)):
            for low, high in pairwise(sorted(set(rows[part, f]))):
                left = [row for row in part if rows[row, f] <= (low + high) / 2]
                options.append((left, [row for row in part if row not in left]))
        share = Fraction(str(min_share))
        fair = [sides for sides in options if min(map(len, sides)) >= share * len(part)]
        return max(
            fair or options,
            key=lambda s: (active(s[0]).sum() + active(s[1]).sum(), -abs(len(s[0]) - len(s[1]))),
        )

    def largest_cuttable(parts):
        return max(
            (part for part in sorted(parts) if not active(part).all()), key=len, default=None
        )

    leaves = [list(range(len(rows)))]
    while len(leaves) != max_clusters and (node := largest_cuttable(leaves)):
        leaves.remove(node)
        children = [node]
        while len(children) < order and len(leaves) + len(children) != max_clusters:
            if not (part := largest_cuttable(children)):
                break
            children.remove(part)
            children += best_sides(part)
        leaves += children
    return labels_of(leaves)


def tree_distance(children, one, other):
    parent = {child: node for node, below in children.items() for child in below}

    def ancestors(node):
        return [node, *(ancestors(parent[node]) if node in parent else [])]

    for upper, lower in [(one, other), (other, one)]:
        if upper in ancestors(lower)[1:]:
            below = [tree_distance(children, child, lower) for child in children[upper]]
            return sum(below) / len(below)
    return Fraction(1, 2 ** (len(set(ancestors(one)) & set(ancestors(other))) - 1))
