import numpy as np
import pandas as pd
import pytest

import coterie
from tests.report.test_html import visit
from tests.samples import sets


def nested():
    """Two far pairs of near groups, so that several numbers of clusters are plausible."""
    random = np.random.default_rng(0)
    centres = np.array([[0, 0, 0], [9, 9, 0], [60, 60, 60], [60, 69, 69]])
    return pd.DataFrame(random.normal(centres[np.arange(600) % 4]), columns=[*"abc"])


@pytest.mark.parametrize("has_script", [True, False])
def test_the_reader_steps_between_levels_or_reads_them_all(browser, tmp_path, has_script):
    model = coterie.TableClusterer(4).fit(nested())
    size = {"width": 360, "height": 800}
    page = visit(browser, model, tmp_path, java_script_enabled=has_script, viewport=size)
    shown = page.locator(".level:visible h3")
    if has_script:
        assert shown.all_inner_texts() == ["4 clusters\ncurrent"]
        other = model.levels().query("not is_current").nlargest(1, "stability")["n_clusters"].item()
        page.click(f"#levels button:has(b:text-is('{other}'))")
        assert shown.all_inner_texts() == [f"{other} clusters\n--clusters {other}"]
        assert page.locator(".level:visible .badge").count() == other
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    else:
        assert shown.count() > 1 and not page.is_visible(".steps")


@pytest.mark.parametrize("settings", [{}, {"min_cluster_size": 0.2}])
def test_every_level_that_is_listed_can_be_cut(settings, tmp_path):
    for model in coterie.cluster(nested(), **settings), coterie.cluster(sets()[0], **settings):
        counts = list(model.levels()["n_clusters"])
        assert [model.recut(count).n_clusters_ for count in counts] == counts != []
        model.report(tmp_path / "report.html")
