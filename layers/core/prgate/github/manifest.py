"""Creating the App from a manifest: the browser posts it, and GitHub sends back a code for its keys."""

from urllib.parse import quote

from pydantic import Field

from prgate.domain.frozen import Frozen
from prgate.github.app import EVENTS, PERMISSIONS
from prgate.github.client import GitHub
from prgate.github.hosts import web_url


class NewApp(Frozen):
    id: int
    slug: str
    client_id: str = ""
    html_url: str = ""
    pem: str = Field(repr=False)
    webhook_secret: str | None = Field(None, repr=False)


def manifest(
    name: str, webhook_url: str, redirect_url: str, homepage: str | None = None
) -> dict[str, object]:
    """The browser posts this, as JSON in the form field `manifest`, to `form_url`."""
    return {
        "name": name,
        "url": homepage or webhook_url,
        "hook_attributes": {"url": webhook_url, "active": True},
        "redirect_url": redirect_url,
        "public": False,
        "default_events": list(EVENTS),
        "default_permissions": PERMISSIONS,
    }


def form_url(api_url: str, state: str, organization: str | None = None) -> str:
    owner = f"/organizations/{quote(organization, safe='')}" if organization else ""
    return f"{web_url(api_url)}{owner}/settings/apps/new?state={quote(state, safe='')}"


def convert(github: GitHub, code: str) -> NewApp:
    """Needs no token. A code works once, within an hour."""
    return github.call("POST", f"/app-manifests/{quote(code, safe='')}/conversions", None, NewApp)


def install_url(app_html_url: str) -> str:
    return f"{app_html_url}/installations/new"
