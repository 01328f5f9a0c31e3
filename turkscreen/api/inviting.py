"""Links to the worker site."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from turkscreen.api.folder import SETTINGS_FILE, read_settings
from turkscreen.errors import InputError
from turkscreen.markets.site import people
from turkscreen.markets.site.schema import open_site
from turkscreen.store.database import Store


@contextmanager
def _site(folder: Path) -> Iterator[tuple[Store, str]]:
    terms = read_settings(folder).marketplace
    if terms.kind != "site":
        raise InputError(
            f'Links are for the worker site. Set kind = "site" under [marketplace] in '
            f"{folder / SETTINGS_FILE} first."
        )
    with closing(open_site(folder)) as site:
        yield site, terms.site_url


def invite(folder: Path, names: Sequence[str], group: str | None) -> dict[str, str]:
    with _site(folder) as (site, url):
        return {n: f"{url}/join/{token}" for n, token in people.invite(site, names, group).items()}


def revoke(folder: Path, names: Sequence[str]) -> None:
    with _site(folder) as (site, _):
        people.revoke(site, names)


def open_link(folder: Path) -> str:
    with _site(folder) as (site, url):
        return f"{url}/open/{people.open_to_anyone(site)}"


def revoke_open_link(folder: Path) -> None:
    with _site(folder) as (site, _):
        people.close_to_strangers(site)
