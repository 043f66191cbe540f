"""Every #include follows the folder table of docs/architecture.md, and the core's are pure."""
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOPS = ("fs", "http", "sched", "store")

# What sched/core may reach, also through other folders' headers. None does I/O or reads a clock.
PURE_HEADERS = set("""
    assert.h ctype.h errno.h float.h inttypes.h limits.h math.h stdalign.h stdarg.h stdbool.h
    stddef.h stdint.h stdlib.h string.h sys/param.h jansson.h uthash.h utlist.h
""".split())
IMPURE_MODULES = {"sched/base/fault_point.h", "sched/calendar/tzdata.h"}


def allowed_folders():
    """Maps each folder of the table to those that it may include, itself among them."""
    page = (ROOT / "docs/architecture.md").read_text()
    section = page.split("\n## Folders\n")[1].split("\n## ")[0]
    above, allowed = {}, {}
    for folder, uses in re.findall(r"^\| `([\w/]+/)` \|.*\| (.+) \|$", section, re.M):
        names = {"all above": list(above), "–": []}.get(uses, uses.split(", "))
        for name in names:
            if name not in above:
                sys.exit(f"docs/architecture.md: {folder} uses {name}, which is no row above it")
        allowed[folder] = {folder} | {above[name] for name in names}
        above[Path(folder).name] = folder
    return allowed


def includes_of(file):
    return re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', (ROOT / file).read_text(), re.M)


def wrong_way(includes):
    allowed = allowed_folders()
    for file, headers in includes.items():
        folder = next((folder for folder in allowed if file.startswith(folder)), None)
        if not folder:
            yield f"{file}: its folder has no row in docs/architecture.md"
            continue
        for header in headers:
            if ".." in header or header.startswith("tests/") or (
                    header in includes and not header.startswith(tuple(allowed[folder]))):
                yield f"{file}: docs/architecture.md does not let {folder} include {header}"


def impure(includes):
    reached = [file for file in includes if file.startswith("sched/core/")]
    for file in reached:  # Grows as it is walked.
        for header in includes[file]:
            if header in includes and header not in IMPURE_MODULES:
                if header not in reached:
                    reached.append(header)
            elif header not in PURE_HEADERS:
                yield f"{file}: brings {header} into sched/core, which has no I/O or clock"


def main():
    files = sorted(str(path.relative_to(ROOT))
                   for top in TOPS for path in (ROOT / top).rglob("*.[ch]"))
    includes = {file: includes_of(file) for file in files}
    sys.exit("\n".join([*wrong_way(includes), *impure(includes)]) or None)


if __name__ == "__main__":
    main()
