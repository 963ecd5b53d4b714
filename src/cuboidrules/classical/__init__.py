"""Classical clustering: baselines for the cuboid learners, and ways to pre-group their rows."""

from cuboidrules.classical.agglomerative import Agglomerative
from cuboidrules.classical.classifier import ClusterClassifier
from cuboidrules.classical.cure import CURE
from cuboidrules.classical.dbscan import DBSCAN
from cuboidrules.classical.dendrogram import Dendrogram
from cuboidrules.classical.dissimilarity import dissimilarity_matrix
from cuboidrules.classical.divisive import Divisive
from cuboidrules.classical.hierarchy import Hierarchy
from cuboidrules.classical.kmeans import KMeans
from cuboidrules.classical.kmedoids import KMedoids
from cuboidrules.classical.measures import centroid, cluster_distance, diameter, radius
from cuboidrules.classical.methods import METHODS, Clustering, cluster_table, make_clusterer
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
