"""The reference tables have what the code's tables have, and no more.

The code is read as text, since no one mount shows every file and field. The schema is held against
docs/spec.md by unit/spec_page.
"""

import re
import unittest
from collections.abc import Iterator
from itertools import takewhile

import manual
from manual import quoted, table

FILES = "docs/files.md"


def code(pattern: str) -> str:
    return "".join(file.read_text() for file in sorted(manual.SOURCE.glob(pattern)))


def flags_in(pattern: str) -> set[str]:
    return set(re.findall(r'"(--\w[\w-]*)"', code(pattern)))


def tree_rows() -> dict[str, list[tuple[str, str]]]:
    """Each list of rows in fs/tree/, as the name and the list of children of each row."""
    text = code("fs/tree/*.c")
    headers = code("fs/tree/*.h") + code("sched/core/runs.h")
    for name, value in re.findall(r'#define (\w+) ("[^"]*")', headers):
        text = text.replace(f".name = {name},", f".name = {value},")
    text = text.replace("STATUS_ROWS(", '.name = "status", .name = "status.json", (')
    text = text.replace("LINK_TO_UNLISTED(", ".name = ")
    lists = {}
    for title, body in re.findall(r"(?s)struct row (\w+)\[\] = \{(.*?)\n\};", text):
        if unnamed := re.findall(r"(?m)^    \{(?!\s*\.name = |0\}).*", body):
            raise ValueError(f"a row of {title} must begin with .name: {unnamed}")
        lists[title] = [
            (row.split('"')[1], "".join(re.findall(r"\.children = (\w+)", row)))
            for row in body.split(".name = ")[1:]
        ]
    return lists


def tree_files(lists: dict[str, list[tuple[str, str]]], title: str, folder: str) -> Iterator[str]:
    """As users name them: through the link `x`, where there is one to an unlisted `.x`."""
    names = {name for name, _ in lists[title]}
    for name, children in lists[title]:
        if f".{name}" in names or children == "bell_rows":  # The bell is for the daemon alone.
            continue
        path = folder + (name[1:] if name.startswith(".") and name[1:] in names else name)
        yield from tree_files(lists, children, f"{path}/") if children else [path]


def code_files() -> set[str]:
    # One row serves both of a run's logs.
    return {*tree_files(tree_rows(), "top_rows", ""), "jobs/JOB/runs/RUN/stderr"}


def listed_files(names: list[str], folder: str) -> Iterator[str]:
    """A name without a slash lies beside the one before it."""
    beside = ""
    for name in names:
        path = name if "/" in name else beside + name
        beside = path[: path.rfind("/") + 1]
        if not path.endswith("/"):
            yield folder + path


def man_files() -> Iterator[str]:
    """From the heads of the items under FILES, so that a mention in passing does not count."""
    page = code("packaging/man/jobfs.7").partition(".SH FILES\n")[2].partition("\n.SH ")[0]
    for title, body in re.findall(r"(?ms)^\.SS (.*?)$(.*?)(?=^\.SS |\Z)", page):
        for head in re.findall(r"(?m)^\.TP\n\.B (.*)", body):
            yield from listed_files(head.split(", "), title if title.endswith("/") else "")


def documented_files(page: str, anchor: str, folder: str) -> Iterator[str]:
    """From the first table."""
    for cells in takewhile(lambda cells: cells[0].startswith(" `"), table(page, anchor)[1:]):
        yield from listed_files(quoted(cells[0]), folder)


def json_objects() -> dict[str, set[str]]:
    """The keys that each function in fs/render/ gives to each of its objects."""
    objects: dict[str, set[str]] = {}
    function = r"(?ms)^\w[^\n(]*?(\w+)\([^;{]*\)\n\{(.*?)^\}"
    for name, body in re.findall(function, code("fs/render/*.c")):
        for variable, key in re.findall(r'json_put\(\s*(\w+),\s*"(\w+)"', body):
            objects.setdefault(f"{name}: {variable}", set()).add(key)
        for arguments in re.findall(r'(?s)json_pack\("[^"]*",(.*?);', body):
            objects.setdefault(name, set()).update(re.findall(r'"(\w+)"', arguments))
    return objects


class Reference(unittest.TestCase):
    def test_files(self) -> None:
        documented = set(documented_files(FILES, "the-tree", ""))
        for anchor, section in manual.sections(FILES).items():
            if folder := re.fullmatch(r"`(.*/)`", section.title):
                documented.update(documented_files(FILES, anchor, folder[1]))
        documented.update(documented_files("docs/runs.md", "runs", "jobs/JOB/runs/"))
        self.assertEqual(code_files(), documented)

    def test_files_in_the_man_page(self) -> None:
        self.assertEqual(code_files(), set(man_files()))

    def test_verbs(self) -> None:
        owners = {"a job": "JOB", "a run": "RUN", "an alloc": "ALLOC", "a removed job": "REMOVED"}
        documented = set()
        owner = ""
        for cells in table(FILES, "verbs")[1:]:
            owner = cells[0].strip() or owner
            documented.add((owners[owner], quoted(cells[1])[0]))
        (verbs,) = re.findall(r"(?s) verbs\[\] = \{(.*?)\n\};", code("sched/core/commands/*.c"))
        rows = re.findall(r'COMMAND_(\w+)_VERB,[^"]*"([^"]+)",\s*(?:"([^"]*)")?', verbs)
        self.assertEqual({(scope, verb + usage) for scope, verb, usage in rows}, documented)

    def test_json_fields(self) -> None:
        rows = [set(quoted(cells[1])) for cells in table(FILES, "json")[1:]]
        objects = json_objects()
        for name, keys in objects.items():
            nearest = max(rows, key=lambda row: len(keys & row))
            self.assertEqual(keys - nearest, set(), f"no row has all the fields of {name}")
        # What is in parentheses explains a field, and may quote other things.
        listed = "".join(re.sub(r"\(.*?\)", "", cells[1]) for cells in table(FILES, "json")[1:])
        fields = {word for word in quoted(listed) if word.isidentifier()}
        self.assertEqual(fields - set().union(*objects.values()), set())

    def test_flags_of_mount(self) -> None:
        heads = [word for cells in table(FILES, "the-program") for word in quoted(cells[0])]
        documented = {head.split()[0] for head in heads if head.startswith("--")} - {"--version"}
        self.assertEqual(flags_in("fs/cli/flags.c"), documented)

    def test_flags_of_other_commands(self) -> None:
        text = "".join((manual.SOURCE / page).read_text() for page in manual.pages())
        self.assertEqual(flags_in("fs/cli/**/*.c") - set(re.findall(r"--[\w-]+", text)), set())


if __name__ == "__main__":
    unittest.main()
