import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from coterie.explain.levels import joins
from coterie.methods.interface import Trend
from coterie.report.charts import trend_chart
from coterie.report.rowmap import map_rows
from tests.explain.told import Banded, ToldSets, ToldTable, banded, baskets, customers

MARKUP = [
    "<script>",
    "</style><script>document.title='run'</script>",
    '"><img src=x onerror=alert(1)>',
    "{{ 7*7 }}&amp;",
]
TREND = Trend("Score", np.arange(1, 7), np.array([0, 1, 2, 5, 3, 2.0]))


def visit(browser, model, folder, **context):
    """The open report, after checking that it asked for nothing and logged nothing."""
    path = folder / "report.html"
    model.report(path)
    page, noise, requests = browser.new_page(offline=True, **context), [], []
    for event in "console", "pageerror", "dialog":
        page.on(event, lambda message: noise.append(message))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert (noise, requests) == ([], [path.as_uri()])
    return page


def test_items_that_look_like_markup_are_shown_as_text(browser, tmp_path):
    page = visit(browser, ToldSets(range(4)).fit([[item] for item in MARKUP]), tmp_path)
    assert page.locator("h3 span:last-child").all_inner_texts() == MARKUP
    assert page.locator("script, img").count() == 0
    assert page.title() == "4 clusters in 4 rows"


def test_columns_that_look_like_markup_are_shown_as_text(browser, tmp_path):
    first, second, ignored, left_out = MARKUP
    frame = pd.DataFrame({first: [1, 5] * 3, second: [2, 7] * 3, ignored: first, left_out: 0})
    trend = Trend(first, TREND.clusters, TREND.scores)
    page = visit(
        browser, ToldTable([0, 1] * 3, ignored, {left_out: first}, trend).fit(frame), tmp_path
    )
    assert all(name in page.inner_text("body") for name in MARKUP)
    assert page.locator("script, img").count() == 0


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_the_page_has_every_part_and_fits_the_screen(browser, tmp_path, width, scheme):
    frame, labels = customers()
    model = ToldTable(labels, trend=TREND).fit(frame.rename(columns={"spend": "SPEND" * 12}))
    size = {"width": width, "height": 800}
    page = visit(browser, model, tmp_path, viewport=size, color_scheme=scheme)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    background = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(background[4:].split(",")[0]) < 128) == (scheme == "dark")
    assert all(page.is_visible(part) for part in ("#map", "#sizes", "#heat", "#trend"))
    assert sorted(page.locator("#map .pin text").all_text_contents()) == ["0", "1", "2", "3"]
    assert page.text_content(".cut-label") == "cut at 4"
    for each in model.describe().itertuples():
        assert page.text_content(f"#cluster-{each.cluster} .clauses") == each.rule


def test_the_heat_map_holds_each_clusters_rate():
    rows, labels = baskets()
    model = ToldSets(labels).fit(rows)
    summary = model._summary()
    grid = {text.split()[1]: rates for text, rates in summary.grid if text.startswith("has item")}
    assert len(grid) >= 10
    for item, rates in grid.items():
        held = np.array([item in row for row in rows])
        assert rates == [held[model.labels_ == each.cluster].mean() for each in summary.explained]


def test_long_texts_in_many_clusters_keep_the_page_under_3_mb(tmp_path):
    labels = np.repeat(range(260), 2)
    cells = [f"{label}_" + '"_' * 300 for label in labels]
    frame = pd.DataFrame({f"{n}_" + '"_' * 300: cells for n in range(60)})
    ToldSets(labels, ignore=list(frame)[40:]).fit(frame).report(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 3e6


@pytest.mark.parametrize(
    "model",
    [
        ToldSets([-1, -1]).fit([["a"], ["b"]]),
        ToldSets([0]).fit([[]]),
        ToldSets([0, 1]).fit([["\ud800"], [3.5, None]]),
        ToldTable([0]).fit([[1.0, 2.0]]),
        ToldTable([0, 1]).fit([[np.nan, 1], [1, np.nan]]),
        ToldTable([0, 1, 1]).fit([[-1.7e308, 1, 0], [1.7e308, 1, np.inf], [0, 1, 0]]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_odd_data_still_gets_a_sound_page(model, tmp_path):
    model.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert 'id="map"' in page
    assert "nan" not in page and "-9223372036854775808" not in page
    assert len(model.describe()) == model.n_clusters_


def test_the_map_keeps_clusters_together_among_noise_columns():
    random = np.random.default_rng(0)
    labels = np.arange(600) % 6
    numbers = np.hstack([random.normal(8 * np.eye(6)[labels]), random.normal(size=(600, 40))])
    model = ToldTable(labels).fit(numbers)._model
    rowmap = map_rows(model, model.examples)
    nearest = KDTree(rowmap.points).query(rowmap.points, 2)[1][:, 1]
    assert (rowmap.labels[nearest] == rowmap.labels).mean() > 0.98


def test_the_cut_is_marked_on_its_own_point_of_the_trend():
    chart = trend_chart(TREND, 4)
    assert [chart.cut_x, chart.cut_y] == chart.points[3]
    assert trend_chart(TREND, 9).cut_y is None


def test_plot_draws_two_columns_as_they_are_and_no_formulas():
    frame = pd.DataFrame({r"$\bad{$": [1.0, 2, 8, 9], "y": [1.0, 1, 5, 6]})
    figure = Figure()
    axes = ToldTable([0, 0, 1, 1]).fit(frame).plot(ax=figure.subplots())
    drawn = np.concatenate([marks.get_offsets() for marks in axes.collections])
    assert sorted(drawn.tolist()) == frame.to_numpy().tolist()
    assert axes.get_xlabel() == frame.columns[0]
    figure.draw_without_rendering()


def test_plot_opens_a_figure_of_its_own():
    matplotlib.use("agg")
    axes = ToldSets([0, 1]).fit([["a"], ["b"]]).plot()
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["0  a", "1  b"]
    matplotlib.pyplot.close(axes.figure)


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_opens_with_the_verdict_and_shows_what_to_trust(browser, tmp_path, width):
    frame = banded()
    frame.loc[0, "x"] = 777
    page = visit(browser, Banded().fit(frame), tmp_path, viewport={"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.inner_text("main").split("\n\n")[2].startswith("They are segments of a continuum")
    assert "stability 0.80" in page.inner_text("#cluster-1")
    assert page.inner_text("#importance li").startswith("x")
    assert page.locator("#dendrogram .badge").all_inner_texts() == ["0", "1", "2", "3"]
    assert "x is above the usual" in (first := page.inner_text("#odd li")) and "x=777" in first


def test_the_dendrogram_joins_clusters_in_the_order_of_their_leaves():
    model = Banded().fit(banded())
    assert joins(model._model, [0, 1, 2, 3]) == [(2, 3), (0, 1), (0, 2)]
    assert joins(model._model, [0, 3]) == [(0, 3)]
