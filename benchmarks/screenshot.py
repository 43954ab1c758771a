"""Remake docs/report.png, the README's picture: `python -m benchmarks.screenshot`."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import coterie

ROOT = Path(__file__).parent.parent
WIDTH = 1280
MARGIN = 12


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        report = Path(folder, "report.html")
        coterie.cluster(coterie.read(ROOT / "examples" / "baskets.csv")).report(report)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 800})
        page.goto(report.as_uri())
        card = page.locator("article").first.bounding_box()
        area = {"x": 0, "y": 0, "width": WIDTH, "height": card["y"] + card["height"] + MARGIN}
        page.screenshot(path=ROOT / "docs" / "report.png", clip=area, full_page=True)


if __name__ == "__main__":
    main()
