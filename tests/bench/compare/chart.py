"""Results as an SVG: a panel for each row, and a dot for each contender on a logarithmic axis.

It has no background, and only colours of middling lightness, so it suits light and dark pages.
"""
import math
from html import escape

from compare.results import Results
from compare.rows import ROWS, Row, format_figure

INK, ACCENT = "#777d86", "#2b7de9"
COLUMNS = 3
PANEL_WIDTH, NAME_WIDTH, AXIS_WIDTH = 300, 84, 132
TITLE_HEIGHT, LINE_HEIGHT, GAP = 24, 19, 18
LEFT_OUT = {"wakeups"}  # It tells what idle CPU does.


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{INK}" {style}/>'


def panel(row: Row, medians: dict[str, float]) -> list[str]:
    """Zero has no place on the axis, and gets no dot."""
    powers = [math.log10(value) for value in medians.values() if value > 0] or [0]
    low = math.floor(min(powers))
    high = max(math.ceil(max(powers)), low + 1)

    def x_of(power: float) -> float:
        return NAME_WIDTH + (power - low) / (high - low) * AXIS_WIDTH

    bottom = TITLE_HEIGHT + len(medians) * LINE_HEIGHT
    parts = [text(0, 14, row.title, 'font-size="14" font-weight="bold"')]
    parts += [line(x_of(power), TITLE_HEIGHT, x_of(power), bottom, 'opacity=".35"')
              for power in range(low, high + 1)]
    for number, (name, value) in enumerate(medians.items()):
        y = TITLE_HEIGHT + (number + 0.5) * LINE_HEIGHT
        style = f'fill="{ACCENT}" font-weight="bold"' if name == "jobfs" else ""
        parts.append(text(0, y + 4, name, style))
        parts.append(text(NAME_WIDTH + AXIS_WIDTH + 9, y + 4, format_figure(value, row.unit), style))
        parts.append(line(NAME_WIDTH, y, x_of(high), y, 'opacity=".35" stroke-dasharray="1 3"'))
        if value > 0:
            colour = ACCENT if name == "jobfs" else INK
            parts.append(f'<circle cx="{x_of(math.log10(value)):.1f}" cy="{y}" r="5" fill="{colour}"/>')
    return parts


def render(results: Results) -> str:
    panels = [(row, medians) for key, row in ROWS.items()
              if key not in LEFT_OUT and (medians := results.medians(key))]
    parts, top = [], 6
    for first in range(0, len(panels), COLUMNS):
        band = panels[first:first + COLUMNS]
        for column, (row, medians) in enumerate(band):
            parts += [f'<g transform="translate({6 + column * PANEL_WIDTH} {top})">',
                      *panel(row, medians), "</g>"]
        top += TITLE_HEIGHT + max(len(medians) for _, medians in band) * LINE_HEIGHT + GAP
    parts.append(text(6, top + 8, "Each vertical line is ten times the one before. Left is better, "
                      "except for figures per second."))
    parts.append(text(6, top + 26, results.machine))
    width, height = COLUMNS * PANEL_WIDTH + 6, top + 36
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" role="img" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="{INK}">',
        "<title>jobfs beside other schedulers and supervisors</title>", *parts, "</svg>\n"])
