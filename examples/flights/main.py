"""Answers spoken questions about flights from a small SQLite timetable. It runs on the PC.

stapes train --grammar examples/flights/flights.jsgf --budget pico -o flights.rom
stapes listen flights.rom examples/flights/recordings --json | python examples/flights/main.py
"""

import datetime
import json
import sqlite3
import sys
from pathlib import Path

SURE = 0.8  # the program asks again about a slot whose confidence is lower
COLUMNS = {
    "flights": "airline, number, origin, destination, departs",
    "fares": "airline, number, '$' || fare",
    "airlines": "DISTINCT airline",
    "times": "airline, number, departs, arrives",
    "aircraft": "airline, number, aircraft",
    "meals": "airline, number, meal",
    "count": "count(*)",
}
CONDITIONS = {
    "from": "origin = :from",
    "to": "destination = :to",
    "airline": "airline = :airline",
    "day": "instr(days, substr(:day, 1, 3))",
    "period": """:period = CASE WHEN departs < '12' THEN 'morning' WHEN departs < '17'
        THEN 'afternoon' WHEN departs < '21' THEN 'evening' ELSE 'night' END""",
    "city": "city = :city",
}


def answer(timetable: sqlite3.Connection, slots: dict) -> list[tuple]:
    if slots.get("day") == "tomorrow":
        tomorrow = datetime.date.today() + datetime.timedelta(days=1)
        slots = slots | {"day": f"{tomorrow:%A}".lower()}
    wanted = " AND ".join(["1", *(own for name, own in CONDITIONS.items() if name in slots)])
    if slots["template"] == "ground":
        query = f"SELECT city, transport, '$' || fare FROM ground WHERE {wanted}"
    else:
        query = f"SELECT {COLUMNS[slots['template']]} FROM flights WHERE {wanted}"
    return timetable.execute(query, slots).fetchall()


def main() -> None:
    timetable = sqlite3.connect(":memory:")
    timetable.executescript(Path(__file__).with_name("timetable.sql").read_text("utf-8"))
    for event in map(json.loads, sys.stdin):
        if not event["word"]:
            print("Sorry, I did not understand that.")
        elif doubtful := [name for name, own in event["confidences"].items() if own < SURE]:
            print(f"Did you say {event['slots'][doubtful[0]]}? Please ask again.")
        else:
            print(", ".join(f"{name}: {value}" for name, value in event["slots"].items()))
            for row in answer(timetable, event["slots"]) or [("nothing found",)]:
                print("   ", *row)
    timetable.close()


if __name__ == "__main__":
    main()
