"""What the site's process must know to let participants in. The daemon leaves it in `site.db`."""

from dataclasses import asdict, dataclass
from typing import Self, TypedDict

from turkscreen.store.database import Store

_KEY = "prolific"
_COMPLETION_HOST = "https://app.prolific.com"


class Entrance(TypedDict):
    """A study's completion code, and the answers and minutes that a place in it buys."""

    code: str
    answers: int
    minutes: int


@dataclass(frozen=True)
class Door:
    """`stand_in` is "" for the real service. `studies` has ours, by ID."""

    url: str
    stand_in: str
    studies: dict[str, Entrance]

    @classmethod
    def read(cls, site: Store) -> Self | None:
        stored = site.get(_KEY)
        return cls(**stored) if stored else None

    def write(self, site: Store) -> None:
        site.put(_KEY, asdict(self))

    def completion_url(self, study: str) -> str:
        host = self.url if self.stand_in else _COMPLETION_HOST
        return f"{host}/submissions/complete?cc={self.studies[study]['code']}"
