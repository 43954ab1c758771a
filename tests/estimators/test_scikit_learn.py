from sklearn.utils.estimator_checks import parametrize_with_checks

from coterie import CABOSFV, EntropyTrend, SetClusterer, TableClusterer

NEGATIVE = {"check_clustering": "it fits negative measurements, and a negative count is an error"}
EXPECTED_FAILURES = {
    CABOSFV: NEGATIVE,
    SetClusterer: NEGATIVE,
    EntropyTrend: {"check_dtype_object": "it wants a TypeError, and bad data is a ValueError"},
    TableClusterer: {},
}


@parametrize_with_checks(
    [CABOSFV(), EntropyTrend(), SetClusterer(), TableClusterer()],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES[type(estimator)],
)
def test_estimator_checks(estimator, check):
    check(estimator)
