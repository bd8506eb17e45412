"""The local store: one SQLite file in `.skillprobe/`."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import structs

from skillprobe_runner.project import STATE_FOLDER
from skillprobe_runner.store import write_atomically
from skillprobe_schema import BaselineStore, Settings, SkillResult, StoreError, Subject

VERSION = 1
_LOCK_WAIT_SECONDS = 30
_SCHEMA = (
    """CREATE TABLE results (
        key TEXT PRIMARY KEY, skill TEXT NOT NULL, agent TEXT NOT NULL, provider TEXT, model TEXT,
        branch TEXT, recorded_at TEXT NOT NULL, result TEXT NOT NULL
    )""",
    "CREATE INDEX results_by_skill ON results (skill, recorded_at)",
    f"PRAGMA user_version = {VERSION}",
)
_NEWEST = """
    SELECT result FROM results
    WHERE skill = :skill AND agent = :agent AND provider IS :provider AND model IS :model
        AND (:branch IS NULL OR branch = :branch)
    ORDER BY recorded_at DESC, rowid DESC LIMIT :limit
"""
_SAVE = "INSERT OR IGNORE INTO results VALUES (:key, :skill, :agent, :provider, :model, :branch, :at, :result)"


class SqliteStore(BaselineStore):
    name = "sqlite"

    def open(self, root: Path, settings: Settings) -> None:
        self._path = root / STATE_FOLDER / "history.sqlite"

    def newest(self, subject: Subject, branch: str | None, limit: int) -> list[SkillResult]:
        return self._select(_NEWEST, {**structs.asdict(subject), "branch": branch, "limit": limit})

    def oldest_first(self) -> list[SkillResult]:
        return self._select("SELECT result FROM results ORDER BY recorded_at, rowid", {})

    def save(self, result: SkillResult) -> None:
        verdicts = [structs.replace(item, prompt="", response="", expectations=[]) for item in result.outcomes]
        row = {**structs.asdict(result.subject), "key": result.key, "branch": result.branch, "at": result.recorded_at}
        row["result"] = msgspec.json.encode(structs.replace(result, outcomes=verdicts)).decode()
        with self._connection() as database:
            # The write lock is taken before the version is read, so that only one of two runs makes the table.
            database.execute("BEGIN IMMEDIATE")
            for statement in () if self._version(database) else _SCHEMA:
                database.execute(statement)
            database.execute(_SAVE, row)
            database.execute("COMMIT")

    def _select(self, query: str, parameters: dict[str, object]) -> list[SkillResult]:
        if not self._path.exists():
            return []
        with self._connection() as database:
            rows = database.execute(query, parameters).fetchall() if self._version(database) else []
            return [msgspec.json.decode(text, type=SkillResult) for (text,) in rows]

    def _version(self, database: sqlite3.Connection) -> int:
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise StoreError(f"{self._path} was written by a newer skillprobe. Upgrade to use it")
        return version

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            if not (ignore := self._path.with_name(".gitignore")).exists():
                write_atomically(ignore, b"*\n")
            database = sqlite3.connect(self._path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
            with contextlib.closing(database):
                yield database
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            raise StoreError(f"{self._path}: {error}") from None
