"""Every test that docs/reliability.md names exists.

    page_test.py CTEST BUILD

A name is one of ctest's, or a cmocka program's with one of its cases: `unit/x: case`.
One that ends in a slash is a group of tests, and one that begins with tests/ a file."""

import json
import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PAGE = SOURCE / "docs/reliability.md"
NAME = re.compile(r"`((?:campaign|mount|sim|tests|unit)/[^`: ]+)(?:: ([^`]+)| [^`]+)?`")


def main(ctest: str, build: str) -> int:
    listing = subprocess.run([ctest, "--test-dir", f"{build}/tests", "--show-only=json-v1"],
                             check=True, capture_output=True).stdout
    commands = {test["name"]: test.get("command") for test in json.loads(listing)["tests"]}

    def exists(test: str, case: str) -> bool:
        if test.startswith("tests/"):
            return (SOURCE / test).exists()
        if test.endswith("/"):
            return any(name.startswith(test) for name in commands)
        if test not in commands or not case:
            return test in commands
        return bool(commands[test]) and f"{case}\0".encode() in Path(commands[test][0]).read_bytes()

    text = PAGE.read_text()
    faults = [f"there is no test {test} {case}" for test, case in NAME.findall(text)
              if not exists(test, case)]
    tables = re.findall(r"^\| Promise .*\n.*\n((?:\|.*\n)+)", text, re.MULTILINE)
    faults += [f"no test holds this: {row}" for table in tables for row in table.splitlines()
               if not NAME.search(row)]
    print("\n".join(faults) or f"{len(NAME.findall(text))} names in {len(tables)} tables")
    return 1 if faults or not tables else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
