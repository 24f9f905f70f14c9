"""A person at a browser, who goes through the pages that create the App."""

import html
import re

import httpx


def create_app(url):
    """Gives the address at which the browser ends."""
    with httpx.Client(trust_env=False, timeout=60) as browser:
        page = browser.get(url).raise_for_status().text
        action, manifest = (
            html.unescape(re.search(f'{name}="(.*?)"', page)[1]) for name in ("action", "value")
        )
        back = browser.post(action, data={"manifest": manifest}).headers["location"]
        return browser.get(back).headers.get("location")
