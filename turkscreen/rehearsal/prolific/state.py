"""The stand-in's SQLite file, which holds all that it knows."""

import hashlib
import secrets
import time
from datetime import UTC, datetime
from pathlib import Path

from turkscreen.errors import InputError
from turkscreen.rehearsal.prolific.calls import Refusal
from turkscreen.rehearsal.sandbox.state import Row, State

# Stored as SQLite's application_id. Change it with the schema.
FILE_FORMAT = 0x54535001

# A study's phase is its status, except that CLOSED covers AWAITING REVIEW and COMPLETED.
SCHEMA = """
CREATE TABLE market (instance, now, real_time, spent, counter);
CREATE TABLE workspaces (id PRIMARY KEY, title, balance);
CREATE TABLE projects (id PRIMARY KEY, workspace, title);
CREATE TABLE studies (
    id PRIMARY KEY, workspace, fields, created, published, phase DEFAULT 'UNPUBLISHED',
    project AS (fields ->> 'project'),
    reward AS (fields ->> 'reward'),
    places AS (fields ->> 'total_available_places'));
CREATE TABLE submissions (
    id PRIMARY KEY, study, participant, started, deadline, status DEFAULT 'ACTIVE',
    completed, code, return_requested);
CREATE INDEX submissions_by_study ON submissions (study, status);
CREATE INDEX submissions_by_status ON submissions (status);
CREATE INDEX submissions_by_participant ON submissions (participant);
CREATE TABLE batches (id PRIMARY KEY, study, lines);
CREATE TABLE bonuses (batch, study, submission, participant, cents, shown);
CREATE INDEX bonuses_by_submission ON bonuses (submission);
CREATE TABLE participant_groups (id PRIMARY KEY, workspace, name, description);
CREATE TABLE members (
    participant_group, participant, added, UNIQUE (participant_group, participant));
CREATE TABLE crowd (id PRIMARY KEY, number UNIQUE, tasks_left);
"""


def timestamp(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class Platform(State):
    """One researcher's account. `bonus_delay` is how long a paid bonus stays out of sight."""

    bonus_delay = 0.0

    def _prepare(self, path: Path, balance: int) -> None:
        is_new = not self.value("SELECT count(*) FROM sqlite_master")
        if not is_new and self.value("PRAGMA application_id") != FILE_FORMAT:
            raise InputError(
                f"{path} is not a state file of this version of the Prolific stand-in. "
                "It was left as it is. Name another file."
            )
        self.db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if is_new:
            with self.db:
                self.db.executescript(f"BEGIN; PRAGMA application_id = {FILE_FORMAT}; {SCHEMA}")
                self._open_account(balance)

    def _open_account(self, balance: int) -> None:
        now = time.time()
        self.run("INSERT INTO market VALUES (?, ?, ?, 0, 0)", secrets.token_hex(8), now, now)
        # A study that names no project lands in the first workspace, which has no money.
        for title, cents in (("My workspace", 0), ("Rehearsal", balance)):
            workspace = self.new_id()
            self.insert("workspaces", id=workspace, title=title, balance=cents)
            self.insert("projects", id=self.new_id(), workspace=workspace, title=title)

    def id_of(self, name: object) -> str:
        return hashlib.blake2b(f"{self.seed} {name}".encode(), digest_size=12).hexdigest()

    def new_id(self) -> str:
        return self.id_of(self.count())

    def find(self, table: str, id: str, field: str | None = None) -> Row:
        """A missing row is a 404, or a 400 if its ID came in a `field` of the body."""
        if row := self.row(f"SELECT * FROM {table} WHERE id = ?", id):
            return row
        detail = f"{id!r} was not found among the {table}."
        raise Refusal({field: [detail]}) if field else Refusal(detail, 404)

    def every(self, table: str) -> list[Row]:
        return self.rows(f"SELECT * FROM {table} ORDER BY rowid")

    def tick(self, skip: float) -> None:
        real_time = time.time()
        self.now += max(real_time - self.value("SELECT real_time FROM market"), 0) + skip
        self.run("UPDATE market SET now = ?, real_time = ?", self.now, real_time)
