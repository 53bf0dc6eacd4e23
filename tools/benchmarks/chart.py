"""The table as an SVG picture: a panel for each kind of work, and a bar for each contender."""

import statistics
from collections.abc import Iterator
from html import escape

from table import Work

PANEL_WIDTH, NAME_WIDTH, BAR_WIDTH = 440, 100, 260
LINE, MARGIN = 22, 16
OURS, THEIRS, INK = "#1f6feb", "#aab2bb", "#24292f"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" {style}>{escape(words, quote=False)}</text>'


def panel(work: Work, left: int, top: int) -> Iterator[str]:
    better = "more" if work.unit.endswith("/s") else "less"
    yield text(left, top, work.title.replace("`", ""), 'font-weight="bold"')
    yield text(left, top + 16, f"{work.unit}; {better} is better", 'font-size="11"')
    columns = work.columns()
    scale = BAR_WIDTH / max(max(values) for values in columns.values())
    zero = left + NAME_WIDTH
    for number, (name, values) in enumerate(columns.items()):
        y = top + 16 + (number + 1) * LINE
        middle = statistics.median(values)
        least, most = zero + scale * min(values), zero + scale * max(values)
        colour = THEIRS if number else OURS
        yield text(zero - 8, y, name, 'text-anchor="end"')
        yield f'<path d="M{zero} {y}h{scale * middle:.1f}" stroke="{colour}" stroke-width="16"/>'
        yield f'<path d="M{least:.1f} {y}H{most:.1f}" stroke="{INK}"/>'
        yield text(most + 6, y, f"{middle:,.{work.digits}f}")


def draw(works: list[Work]) -> str:
    shapes: list[str] = []
    top = MARGIN + 8
    for start in range(0, len(works), 2):
        pair = works[start:][:2]
        for column, work in enumerate(pair):
            shapes += panel(work, MARGIN + column * PANEL_WIDTH, top)
        top += (max(len(work.columns()) for work in pair) + 2) * LINE + 10
    legend = "Two processes on a Unix socket. A bar is a median, and its line is the range."
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * PANEL_WIDTH}" '
            f'height="{top + MARGIN}" font-family="sans-serif" font-size="13" fill="{INK}">',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            text(MARGIN, top - 4, legend, 'font-size="11"'),
            "</svg>\n",
        ]
    )
