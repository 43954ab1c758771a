from sklearn.utils.estimator_checks import parametrize_with_checks

from coterie import CABOSFV, EntropyTrend, SetClusterer, TableClusterer

NEGATIVE = {"check_clustering": "it fits negative measurements, and a negative count is an error"}
OF_DEFAULTS = {
    f"check_estimator_sparse_{form}": "it takes whatever has predict_proba for a classifier"
    for form in ("array", "matrix")
} | {
    f"check_sample_weight_equivalence_on_{form}_data": "the least size of a group counts rows"
    for form in ("dense", "sparse")
}
EXPECTED_FAILURES = {
    CABOSFV: NEGATIVE,
    SetClusterer: NEGATIVE
    | OF_DEFAULTS
    | {"check_transformer_data_not_an_array": "no item recurs"},
    EntropyTrend: {"check_dtype_object": "it wants a TypeError, and bad data is a ValueError"},
    TableClusterer: OF_DEFAULTS,
}


@parametrize_with_checks(
    [CABOSFV(), EntropyTrend(), SetClusterer(), TableClusterer()],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES[type(estimator)],
)
def test_estimator_checks(estimator, check):
    check(estimator)
