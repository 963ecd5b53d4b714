"""Classical clustering: baselines for the cuboid learners, and ways to pre-group their rows."""

from cuboidrules.classical.centres import KMeans, KMedoids
from cuboidrules.classical.cure import CURE
from cuboidrules.classical.dbscan import DBSCAN
from cuboidrules.classical.dissimilarity import Hierarchy, dissimilarity_matrix
from cuboidrules.classical.hierarchical import Agglomerative, Dendrogram, Divisive
from cuboidrules.classical.measures import centroid, cluster_distance, diameter, radius
from cuboidrules.classical.raw_tables import (
    METHODS,
    ClusterClassifier,
    Clustering,
    cluster_table,
    make_clusterer,
)
from cuboidrules.classical.scaling import MADScaler
from cuboidrules.classical.tvtree import TVTree
from cuboidrules.classical.zahn import ZahnMST
from cuboidrules.tables.memory import MatrixTooLargeError

__all__ = [
    "CURE",
    "DBSCAN",
    "METHODS",
    "Agglomerative",
    "ClusterClassifier",
    "Clustering",
    "Dendrogram",
    "Divisive",
    "Hierarchy",
    "KMeans",
    "KMedoids",
    "MADScaler",
    "MatrixTooLargeError",
    "TVTree",
    "ZahnMST",
    "centroid",
    "cluster_distance",
    "cluster_table",
    "diameter",
    "dissimilarity_matrix",
    "make_clusterer",
    "radius",
]
