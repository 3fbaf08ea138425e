"""Before Python 3.11.5, as on Debian 12, `(?:…)*+` keeps part of a repetition that has failed."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def opening_of(line, end):
    depth = 0
    for place in range(end, -1, -1):
        depth += (line[place] == ")") - (line[place] == "(")
        if not depth:
            return line[place : place + 3]
    return ""


def test_each_group_that_is_repeated_possessively_is_atomic():
    openings = [
        (opening_of(line, found.start()), path.name)
        for package in ("core", "daemon")
        for path in (ROOT / package).rglob("*.py")
        for line in path.read_text().splitlines()
        for found in re.finditer(r"\)[*+]\+", line)
    ]
    assert openings
    assert [each for each in openings if each[0] != "(?>"] == []
