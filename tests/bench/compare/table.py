"""Results as Markdown, with each target and whether it is reached."""
import math
import statistics

from compare.results import Results
from compare.rows import GROWTH_ROWS, GROWTH_SIZES, ROWS, Row, Target, format_figure


def markdown(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines)]
    ruled = [lines[0], ["-" * width for width in widths], *lines[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in ruled)


def verdict(is_reached: bool) -> str:
    return "reached" if is_reached else "MISSED"


def judge(row: Row, target: Target, medians: dict[str, float]) -> str | None:
    """None if this run cannot tell."""
    if "jobfs" not in medians:
        return None
    if target.peer is None:
        return f"none: {verdict(medians['jobfs'] == 0)}"
    if target.peer not in medians:
        return None
    ours, theirs = medians["jobfs"], medians[target.peer]
    ratio = ours / theirs if row.more_is_better else theirs / ours
    shown = format_figure(math.floor(ratio * 100) / 100, "")  # Never rounded up to the target.
    if target.is_aim:
        return f"{shown}× {target.peer} (aim 1)"
    return f"{shown}× {target.peer} (needs {target.times:g}): {verdict(ratio >= target.times)}"


def comparison(results: Results) -> str:
    names = list(results.contenders)
    lines = [["", *names, "jobfs is better by"]]
    for key, row in ROWS.items():
        if medians := results.medians(key):
            cells = [format_figure(medians[name], row.unit) if name in medians else "–"
                     for name in names]
            verdicts = (judge(row, target, medians) for target in row.targets)
            lines.append([row.title, *cells, "; ".join(filter(None, verdicts))])
    return markdown(lines)


def growth(results: Results) -> str:
    lines = [["Jobs", *(f"{size:,}" for size in GROWTH_SIZES), "Ratio", "Target"]]
    for key, (title, unit, limit) in GROWTH_ROWS.items():
        small, large = map(statistics.median, results.growth[key])
        lines.append([title, format_figure(small, unit), format_figure(large, unit),
                      f"{large / small:.2f}", f"at most {limit}: {verdict(large / small <= limit)}"])
    return markdown(lines)


def render(results: Results) -> str:
    parts = ["\n".join([results.machine,
                        *(f"{name} {about}" for name, about in results.contenders.items())])]
    if results.samples:
        parts.append(comparison(results))
    if results.growth:
        parts.append(growth(results))
    return "\n\n".join(parts + [f"FAILED: {failure}" for failure in results.failures]) + "\n"
