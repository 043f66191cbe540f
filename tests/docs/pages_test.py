"""The pages among themselves: links lead somewhere, and no command goes untested."""

import os
import re
import unittest

import manual
import nomad
import transcript

HERE = manual.SOURCE / "tests/docs"
CASES = "".join(file.read_text() for file in HERE.glob("*.test.sh"))


def links(page: str) -> list[str]:
    prose = "\n".join(line for part in manual.sections(page).values() for line in part.prose)
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose))
    return [target for target in targets if not re.match(r"[a-z]+:", target)]


def leads_somewhere(page: str, link: str) -> bool:
    file, _, anchor = link.partition("#")
    target = os.path.normpath(os.path.join(os.path.dirname(page), file)) if file else page
    if not (manual.SOURCE / target).exists():
        return False
    return not anchor or anchor in manual.sections(target)


class Pages(unittest.TestCase):
    def test_no_link_is_dead(self) -> None:
        every = [(page, link) for page in manual.pages() for link in links(page)]
        self.assertEqual([pair for pair in every if not leads_somewhere(*pair)], [])

    def test_the_readme_links_to_every_page(self) -> None:
        self.assertEqual(set(manual.pages()) - {"README.md", *links("README.md")}, set())

    def test_every_transcript_is_either_run_or_exempt(self) -> None:
        run = set(re.findall(r"(?m)^ +transcript (\S+)$", CASES))
        names = {name for page in manual.pages() for name in manual.blocks(page, "console")}
        lines = [line for line in (HERE / "exempt").read_text().splitlines() if line[:1] != "#"]
        self.assertEqual([line for line in lines if len(line.split()) == 1], [], "give a reason")
        exempt = {line.split()[0] for line in lines if line}
        self.assertEqual(exempt - names, set(), "there is no such block")
        self.assertEqual(names - run - exempt, set(), "see tests/docs/lib.sh")
        self.assertEqual(run & exempt, set())

    def test_every_counterpart_of_a_nomad_command_is_run(self) -> None:
        calls = re.findall(r"(?m)^ +(?:\w+=\S* )*(?:counterpart|following) '(.+)' (\d)$", CASES)
        shown = set()
        for name, cell in nomad.rows().items():
            commands = nomad.commands(cell)
            self.assertTrue(commands or cell.startswith("None"), f"{name}: no command, and no None")
            shown |= {(name, str(number)) for number in range(1, len(commands) + 1)}
        self.assertEqual(shown, set(calls), "see tests/docs/nomad.test.sh")

    def test_only_what_varies_may_differ(self) -> None:
        for shown, got, is_same in [
            ("pid 41, attempt 1", "pid 7, attempt 1", True),
            ("pid 41, attempt 1", "pid 41, attempt 2", False),
            ("deadline in 10m", "deadline in 9m58s", True),
            ("2026-01-31T09:30:00.250Z up", "2027-02-01T00:00:00.000Z up", True),
            ("2026-01-31T09:30:00.250Z up", "now up", False),
            ("a ... d", "a b c d", True),
            ("a ...", "a b\nc", False),
            ("a\n...\nd", "a\nb\nc\nd", True),
            ("a", "a\nb", False),
            ("a.c", "abc", False),
            ("", "a", False),
        ]:
            self.assertEqual(transcript.matches(shown, got), is_same, (shown, got))


if __name__ == "__main__":
    unittest.main()
