"""What to simulate: a built-in world, a world file or a recording, with settings changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from turkscreen.citations.text import read_text
from turkscreen.errors import InputError
from turkscreen.inference.text import SAMPLE, Features, text_features
from turkscreen.rehearsal.recording import Recording, read_recording
from turkscreen.rehearsal.world import World
from turkscreen.settings import (
    MarketSettings,
    StrategySettings,
    Table,
    TaskSettings,
    parse_toml,
    validate,
)

PAPER_OBJECTIVE = {"strategy.loss_ratio": 5, "strategy.min_votes_to_exclude": 1}


class Setup(Table):
    """The tables of a world file."""

    world: World = Field(default_factory=World)
    strategy: StrategySettings = Field(default_factory=StrategySettings)
    tasks: TaskSettings = Field(default_factory=TaskSettings)
    marketplace: MarketSettings = Field(default_factory=MarketSettings)


@dataclass(frozen=True)
class Scenario:
    setup: Setup
    recording: Recording | None = None
    experts: bool = False

    @cached_property
    def text(self) -> Features | None:
        papers = self.recording.papers if self.recording else []
        if not any(paper.abstract for paper in papers):
            return None
        return text_features(papers[:: len(papers) // SAMPLE + 1], papers)


def load_scenario(
    world: str | Path, changes: Mapping[str, Any] | None = None, *, experts: bool = False
) -> Scenario:
    """`world` is "paper", a world file or a recording's folder. `changes` has dotted keys.

    A world file starts from `paper`, its objective included. A recording starts from the defaults.
    """
    path, recording = Path(world), None
    tables: dict[str, Any] = {}
    if world != "paper" and path.is_dir():
        recording = read_recording(path)
    elif world != "paper" and not path.exists():
        raise InputError(f"There is no world {world}. Name paper, a world file or a recording.")
    else:
        tables = {} if world == "paper" else parse_toml(read_text(path), str(path))
        _change(tables, PAPER_OBJECTIVE, overwrite=False)
        validate(Setup, tables, str(world))
    _change(tables, changes or {}, overwrite=True)
    return Scenario(validate(Setup, tables, "--set"), recording, experts)


def _change(tables: dict[str, Any], changes: Mapping[str, Any], *, overwrite: bool) -> None:
    for key, value in changes.items():
        name, dot, setting = key.partition(".")
        if not dot:
            tables[name] = value
        elif isinstance(table := tables.setdefault(name, {}), dict):
            table[setting] = value if overwrite else table.get(setting, value)
