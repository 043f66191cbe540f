"""The text handling of lib.sh.

    transcript.py steps NAME           host, command and output of each step, each ended by NUL
    transcript.py listing NAME         the hcl block of that name
    transcript.py compare SHOWN GOT    fails unless the text GOT is what the page has SHOWN
"""

import re
import sys

import manual

PROMPT = re.compile(r"([a-z0-9]*)[$#] (.*)")

# What differs from one run to the next. Any text of a pattern stands for any other.
VARYING = {
    "instant": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z",
    "local time": r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [A-Z]+",
    "run": r"\b\d{8}T\d{6}Z(-\d+)?",
    "id": r"\b[0-9a-f]{8}\b",
    "pid": r"(?<=\bpid )\d+",
    "revision": r"(?<=@)\d+",
    "countdown": r"(?<=\bin )(\d+(\.\d+)?(ms|s|m|h))+\b",
    "dynamic port": r"(?<=\d:)[23]\d{4}\b",
}


def block(name: str, language: str) -> list[str]:
    found = manual.blocks(name.partition("#")[0], language)
    if name not in found:
        sys.exit(f"there is no {language} block {name}; the page has {', '.join(found)}")
    return found[name]


def steps(name: str) -> list[tuple[str, str, list[str]]]:
    found: list[tuple[str, str, list[str]]] = []
    for line in block(name, "console"):
        if prompt := PROMPT.fullmatch(line):
            found.append((prompt[1], re.sub(r"  +# .*", "", prompt[2]), []))
        elif found:
            found[-1][2].append(line)
        else:
            sys.exit(f"{name} does not begin with a prompt")
    return found


def steady(text: str) -> list[str]:
    for name, pattern in VARYING.items():
        text = re.sub(pattern, f"<{name}>", text)
    # A script's shell names the file and line where an interactive one names itself.
    return re.sub(r"(?m)^\S+: line \d+: ", "bash: ", text).splitlines()


def line_pattern(line: str) -> str:
    if line == "...":
        return r"(.*\n)*"
    return ".*".join(map(re.escape, line.split("..."))) + "\n"


def matches(shown: str, got: str) -> bool:
    pattern = "".join(map(line_pattern, steady(shown)))
    return re.fullmatch(pattern, "".join(f"{line}\n" for line in steady(got))) is not None


def main() -> None:
    match sys.argv[1:]:
        case ["steps", name]:
            for host, command, output in steps(name):
                print(host, command, "\n".join(output), sep="\0", end="\0")
        case ["listing", name]:
            print(*block(name, "hcl"), sep="\n")
        case ["compare", shown, got]:
            if not matches(shown, got):
                sys.exit(f"--- the page shows\n{shown}\n--- but it printed\n{got}")
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
