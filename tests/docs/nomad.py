"""The tables of docs/nomad.md.

    nomad.py ROW N    prints the Nth command of a row, with variables for its words in capitals

A row is named by the first of Nomad's commands in it, such as "job stop -purge".
"""

import re
import sys

import manual

PAGE = "docs/nomad.md"


def rows() -> dict[str, str]:
    """The right-hand cell of each."""
    found: dict[str, str] = {}
    for anchor in manual.sections(PAGE):
        family: list[str] = []
        for theirs, ours in manual.table(PAGE, anchor):
            words = manual.quoted(theirs)[0].split()
            if words[0] == "nomad":
                family = words[1:]
            elif (name := " ".join(family + words)) in found:
                sys.exit(f"{PAGE} has two rows for {name}")
            else:
                found[name] = ours.strip()
    return found


def commands(cell: str) -> list[str]:
    """Whatever is quoted and has several words, but for a setting of a job file."""
    return [span for span in manual.quoted(cell) if " " in span and " = " not in span]


def with_variables(command: str) -> str:
    """One in brackets may be unset."""
    return re.sub(r"(\[)?\b([A-Z]+)\b\]?", lambda m: f"${{{m[2]}{'-' if m[1] else ''}}}", command)


if __name__ == "__main__":
    print(with_variables(commands(rows()[sys.argv[1]])[int(sys.argv[2]) - 1]))
