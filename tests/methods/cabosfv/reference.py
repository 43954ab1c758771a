"""CABOSFV from the definitions: a cluster is its rows, and nothing is summarised."""

from fractions import Fraction


def dissimilarity(rows):
    in_all, in_any = set.intersection(*rows), set.union(*rows)
    return Fraction(len(in_any - in_all), len(rows) * len(in_all)) if in_all else None


def best_cluster(clusters, rows, threshold):
    best, least = -1, None
    for number, cluster in enumerate(clusters):
        value = dissimilarity(cluster + rows)
        passes = value is not None and value <= Fraction(str(threshold))
        if passes and (least is None or value < least):
            best, least = number, value
    return best


def scan(groups, threshold, clusters=()):
    """Each group of rows joins a cluster or starts one. Returns their places and the clusters."""
    clusters, places = [list(cluster) for cluster in clusters], []
    for rows in groups:
        place = best_cluster(clusters, rows, threshold)
        if place < 0 and rows[0]:
            place = len(clusters)
            clusters.append([])
        if place >= 0:
            clusters[place] += rows
        places.append(place)
    return places, clusters


def fit(rows, threshold, min_cluster_size=2):
    places, clusters = scan([[set(row)] for row in rows], threshold)
    kept = [place for place, cluster in enumerate(clusters) if len(cluster) >= min_cluster_size]
    labels = [kept.index(place) if place in kept else -1 for place in places]
    return labels, [clusters[place] for place in kept]
