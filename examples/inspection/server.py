"""Serves a vehicle checklist that is filled in by voice, and keeps each inspection in SQLite."""

import argparse
import json
import sqlite3
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from stapes.cli.try_page import add_page_arguments, announce
from stapes.errors import StapesError
from stapes.export.server import PageServer
from stapes.export.web import web_files
from stapes.rom import load

HERE = Path(__file__).parent
# The browser keeps a draft for each address, so the port stays the same from one run to the next.
PORT = 8164
TABLE = """
CREATE TABLE IF NOT EXISTS inspections (
    number INTEGER PRIMARY KEY,
    key TEXT UNIQUE NOT NULL,
    saved_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    answers TEXT NOT NULL
)
"""
SAVE = """
INSERT INTO inspections (key, answers) VALUES (?, ?)
ON CONFLICT (key) DO UPDATE SET answers = excluded.answers
RETURNING number
"""


def execute(database: Path, statement: str, *values: str) -> list[tuple]:
    try:
        with closing(sqlite3.connect(database)) as connection, connection:
            return connection.execute(statement, values).fetchall()
    except sqlite3.Error as error:
        raise StapesError(f"cannot write to {database}: {error}") from error


def save(database: Path, request: object) -> dict[str, int]:
    match request:
        case {"key": str(key), "answers": dict(answers)}:
            ((number,),) = execute(database, SAVE, key, json.dumps(answers))
            return {"number": number}
    raise ValueError("that is no inspection")


def serve(database: Path, port: int) -> PageServer:
    """The files under stapes/ are the ones that `stapes export --web` would write."""
    execute(database, TABLE)
    names = "index.html", "inspection.css", "inspection.js"
    files = {name: (HERE / name).read_bytes() for name in names}
    voice = web_files(load(HERE / "inspection.rom"))
    files |= {f"stapes/{name}": content for name, content in voice.items()}
    return PageServer(files, "index.html", port, partial(save, database))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--database",
        metavar="FILE",
        type=Path,
        default=Path("inspections.db"),
        help="where to keep the inspections (default: inspections.db)",
    )
    add_page_arguments(parser, PORT)
    args = parser.parse_args()
    try:
        with serve(args.database, args.tcp) as server, suppress(KeyboardInterrupt):
            announce(f"Inspections go into {args.database.resolve()}. Fill one in", server, args)
            server.serve_forever()
    except StapesError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
