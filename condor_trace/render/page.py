"""Lines of styled text for a terminal. Text is never read as markup."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from condor_trace.render.text import visible

Segment = tuple[str, str]
"""Text, and a rich style."""
_GUTTER = 2
_NARROWEST = 12


class Page:
    def __init__(self, width: int) -> None:
        self.width = width
        self.lines: list[list[Segment]] = []

    def blank(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append([])

    def line(self, *segments: Segment) -> None:
        """One line, however long: a wrapped command cannot be pasted."""
        self.lines.append([(visible(text).replace("\n", "\\n"), style) for text, style in segments if text])

    def paragraph(
        self, text: str, style: str = "", label: Segment = ("", ""), indent: int | None = None, most: int | None = None
    ) -> None:
        """The label opens the first line, and the others hang below it."""
        lead = visible(label[0])
        hanging = " " * (len(lead) if indent is None else indent)
        lines = _wrap(text, self.width, " " * len(lead), hanging, most)
        if len(lines[0]) > self.width and len(lead) > len(hanging):
            lines = ["", *_wrap(text, self.width, hanging, hanging, most)]
        first = lines[0][len(lead) :]
        self.line((lead if first else lead.rstrip(), label[1]), (first, style))
        for line in lines[1:]:
            self.line((line, style))

    def table(
        self,
        headings: Sequence[str],
        rows: Sequence[Sequence[str]],
        right: Sequence[int] = (),
        styles: Sequence[str] = (),
    ) -> None:
        """Empty columns are dropped. The last column wraps, unless that would leave it too narrow."""
        rows = [[visible(cell) for cell in row] for row in rows]
        columns = [index for index in range(len(headings)) if any(row[index] for row in rows)]
        widths = {index: max(len(row[index]) for row in [headings, *rows]) for index in columns}
        for row, style in zip_longest(
            [headings, *rows] if rows else [], ["dim", *styles] if rows else [], fillvalue=""
        ):
            cells = [
                row[index].rjust(widths[index]) if index in right else row[index].ljust(widths[index])
                for index in columns
            ]
            lead = "".join(cell + " " * _GUTTER for cell in cells[:-1])
            last = cells[-1].rstrip()
            if len(lead) + len(last) <= self.width or self.width - len(lead) < _NARROWEST:
                self.lines.append([((lead + last).rstrip(), str(style))])
            else:
                self.paragraph(last, str(style), (lead, str(style)))

    def plain(self) -> str:
        return "".join("".join(text for text, _ in line) + "\n" for line in self.lines)

    def print_in_colour(self) -> None:
        from rich.console import Console
        from rich.text import Text

        console = Console(soft_wrap=True, highlight=False)
        console.print(Text("\n").join(Text.assemble(*line) for line in self.lines))


def _wrap(text: str, width: int, first: str, others: str, most: int | None) -> list[str]:
    wrapper = textwrap.TextWrapper(width, first, others, break_long_words=False, break_on_hyphens=False)
    if most and len(text) > most * width:
        text = text[: most * width] + " ..."
    lines = wrapper.wrap(visible(text)) or [""]
    return (
        lines
        if most is None or len(lines) <= most
        else [
            *lines[: most - 1],
            (lines[most - 1].rpartition(" ")[0].rstrip() or lines[most - 1][: width - 4]) + " ...",
        ]
    )
