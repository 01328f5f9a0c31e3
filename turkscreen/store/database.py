"""Opening `review.db`, and its transactions."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database, Migrations

from turkscreen.errors import TurkscreenError
from turkscreen.store import schema

_BUSY_SECONDS = 120


class StoreError(TurkscreenError):
    """`review.db` cannot be read or written."""


class Store:
    """One connection, for one thread at a time."""

    def __init__(self, path: Path, migrations: Migrations = schema.migrations) -> None:
        self.path = path
        with self._explained():
            connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, check_same_thread=False)
            self._db = Database(connection, execute_plugins=False)
            try:
                self._migrate(migrations)
            except BaseException:
                self.close()
                raise

    def _migrate(self, migrations: Migrations) -> None:
        db = self._db
        with Database(memory=True, execute_plugins=False) as blank:
            known = {migration.name for migration in migrations.pending(blank)}
        with self.transaction(write=False):
            applied = {migration.name for migration in migrations.applied(db)}
            tables = db.table_names()
        if applied - known:
            raise StoreError(
                f"{self.path} was written by a newer turkscreen. It was left as it is. "
                "Upgrade turkscreen to open it."
            )
        if not applied and set(tables) - {"_sqlite_migrations"}:
            raise StoreError(f"{self.path} belongs to another program. Move it out of the folder.")
        if known - applied:
            db.enable_wal()
            with self.transaction():
                migrations.apply(db)
        db.execute("PRAGMA foreign_keys = ON")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            cures = {
                "SQLITE_BUSY": "Close the program that is writing to it",
                "SQLITE_FULL": "Free some disk space",
                "SQLITE_CORRUPT": "Restore it from a copy",
                "SQLITE_NOTADB": "Restore it from a copy",
            }
            cure = cures.get(error.sqlite_errorname, "Check the disk and the file's permissions")
            raise StoreError(f"Cannot use {self.path}: {error}. {cure}, then try again.") from error

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing, on one snapshot. An inner one joins the outer."""
        if self._db.conn.in_transaction:
            yield
            return
        with self._explained():
            # A deferred BEGIN would fail at once, not wait, when another process has written.
            self._db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with self._db.conn:
                yield

    def execute(self, sql: str, *values: Any) -> sqlite3.Cursor:
        with self.transaction():
            return self._db.execute(sql, values)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.transaction():
            self._db.conn.executemany(sql, rows)

    def stream(self, sql: str, *values: Any) -> Iterator[Any]:
        """Rows as tuples, one at a time. Do not write until it is used up."""
        with self._explained():
            # Not the cursor itself: an abandoned stream would close it after its connection.
            yield from iter(self._db.execute(sql, values).fetchone, None)

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._db.execute(sql, values).fetchall()

    def records(self, sql: str, *values: Any) -> list[dict[str, Any]]:
        with self._explained():
            return list(self._db.query(sql, values))

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def get(self, key: str, default: Any = None) -> Any:
        text = self.value("SELECT value FROM meta WHERE key = ?", key)
        return default if text is None else json.loads(text)

    def put(self, key: str, value: Any) -> None:
        self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, json.dumps(value))

    @property
    def revision(self) -> int:
        """Moves whenever something that a running daemon holds in memory changes under it."""
        return int(self.get("revision", 0))

    def revise(self) -> None:
        with self.transaction():
            self.put("revision", self.revision + 1)

    def copy_to(self, path: Path) -> None:
        with self._explained():
            self._db.execute("VACUUM INTO ?", [str(path)])
