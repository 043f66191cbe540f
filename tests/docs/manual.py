"""The manual as data: its pages, their headings, fenced blocks and tables."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


@dataclass
class Section:
    title: str
    prose: list[str] = field(default_factory=list)  # Every line outside a block.
    blocks: list[tuple[str, list[str]]] = field(default_factory=list)  # Language and lines.


def pages() -> list[str]:
    paths = [*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")]
    return sorted(str(path.relative_to(SOURCE)) for path in paths)


def sections(page: str) -> dict[str, Section]:
    """By the anchor that GitHub gives each heading."""
    section = Section("")
    found = {"": section}
    seen: Counter[str] = Counter()
    block: list[str] | None = None
    indent = 0
    for line in (SOURCE / page).read_text(encoding="utf-8").splitlines():
        if fence := re.match(r"( *)```(.*)", line):
            block = [] if block is None else None
            if block is not None:
                indent = len(fence[1])
                section.blocks.append((fence[2].strip(), block))
        elif block is not None:
            block.append(line[indent:])
        elif heading := re.match(r"#+ (.*)", line):
            anchor = re.sub(r"[^\w -]", "", heading[1].lower()).replace(" ", "-")
            section = Section(heading[1])
            found[f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor] = section
            seen[anchor] += 1
        else:
            section.prose.append(line)
    return found


def blocks(page: str, language: str) -> dict[str, list[str]]:
    """By name: PAGE#ANCHOR for the first under a heading, then PAGE#ANCHOR:2 and so on."""
    found = {}
    for anchor, section in sections(page).items():
        fitting = [lines for kind, lines in section.blocks if kind == language]
        for number, lines in enumerate(fitting, 1):
            found[f"{page}#{anchor}" + (f":{number}" if number > 1 else "")] = lines
    return found


def table(page: str, anchor: str) -> list[list[str]]:
    """The cells of every row under a heading."""
    lines = sections(page)[anchor].prose
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines if line.startswith("| ")]


def quoted(cell: str) -> list[str]:
    return [span.replace("\\|", "|") for span in re.findall(r"`([^`]+)`", cell)]
