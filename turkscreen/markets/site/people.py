"""Who may come to the site. Only a hash of each link's token is kept."""

import difflib
import hashlib
import secrets
import time
from collections.abc import Sequence

from turkscreen.errors import InputError
from turkscreen.markets.site.schema import OPEN_LINK
from turkscreen.store.database import Store

MAX_NAME = 100


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def invite(site: Store, names: Sequence[str], group: str | None) -> dict[str, str]:
    """A new token for each name. Someone invited before keeps their record, not their link."""
    for text in (*names, group or "-"):
        if not text.strip() or len(text) > MAX_NAME or not text.isprintable():
            raise InputError(
                f"{text[:MAX_NAME]!r} cannot be a name or a group. Use 1 to {MAX_NAME} visible "
                "characters. Nobody was invited."
            )
    tokens = {" ".join(name.split()): secrets.token_urlsafe(24) for name in names}
    if len({name.casefold() for name in tokens}) < len(names):
        raise InputError("A name is given twice. Give each person their own. Nobody was invited.")
    site.execute_many(
        "INSERT INTO people (name, kind, group_name, token_hash, last_active) "
        "VALUES (?1, 'invited', coalesce(?2, ''), ?3, ?4) ON CONFLICT (name) DO UPDATE SET "
        "token_hash = ?3, last_active = ?4, group_name = coalesce(?2, group_name)",
        ((name, group and group.strip(), token_hash(t), time.time()) for name, t in tokens.items()),
    )
    return tokens


def revoke(site: Store, names: Sequence[str]) -> None:
    with site.transaction():
        for name in names:
            if not site.execute(
                "UPDATE people SET token_hash = NULL WHERE name = ?", name
            ).rowcount:
                known = [known for (known,) in site.rows("SELECT name FROM people")]
                nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)
                hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
                raise InputError(f"Nobody called {name!r} has a link.{hint} None was revoked.")


def open_to_anyone(site: Store) -> str:
    """The token of a new open link, which replaces any earlier one."""
    token = secrets.token_urlsafe(24)
    site.put(OPEN_LINK, {"token_hash": token_hash(token), "created": time.time()})
    return token


def close_to_strangers(site: Store) -> None:
    site.execute("DELETE FROM meta WHERE key = ?", OPEN_LINK)
