"""Takes docs/page.png, from the real page and a sample with scripted answers. It needs chromium on PATH."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.fakes.browser import OFFLINE

OUT = Path(__file__).parents[1] / "docs" / "page.png"
WIDTH = 1280


def photograph(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": WIDTH, "height": 2000})
        page.goto(url)
        page.get_by_role("button", name="refactor: tidy").click()
        page.locator("#verdict").wait_for(timeout=600_000)  # the sandbox may have to be built
        first, last = (page.locator(part).bounding_box() for part in ("#stages", ".file"))
        assert first and last
        top, bottom = first["y"] - 8, last["y"] + last["height"] + 12
        page.screenshot(path=OUT, clip={"x": 0, "y": top, "width": WIDTH, "height": bottom - top})


if __name__ == "__main__":
    command = [sys.executable, "-m", "prgate", "ui", "--no-browser", "--no-model"]
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as ui,
    ):
        assert ui.stdout
        try:
            photograph(re.findall(r"http\S+", ui.stdout.readline())[0])
        finally:
            ui.terminate()
