"""Draws on a page, in points from its top left corner, and refuses text that overlaps or leaves the page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from random import Random
from typing import Any, TypeVar

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont
from spelling import spell_date, spell_money

T = TypeVar("T")
# A label and its value. With None for a value the label is left out too; with "" it is printed beside a blank.
Pair = tuple[str, str | None]
A4 = (595, 842)
FONTS = {
    "sans": ("Helvetica", "Helvetica-Bold"),
    "serif": ("Times-Roman", "Times-Bold"),
    "mono": ("Courier", "Courier-Bold"),
    "unicode": ("DejaVuSans", "DejaVuSans-Bold"),
    "pen": ("Times-Italic", "Times-BoldItalic"),
}
# Evens out the fonts' widths, so that one layout can be set in any of them.
FONT_SCALE = {"unicode": 0.9, "serif": 1.08, "pen": 1.15}
LINE_SPACING = 1.32


def register_fonts() -> None:
    for name in FONTS["unicode"]:
        try:
            pdfmetrics.registerFont(TTFont(name, f"{name}.ttf"))
        except TTFError as error:
            raise SystemExit(f"{name}.ttf is missing: install the DejaVu fonts") from error


@dataclass
class Style:
    font: str
    size: float
    date_pattern: str
    money_style: str


class Sheet:
    def __init__(self, canvas: Any, page: tuple[int, int], style: Style, chance: Random, copy: str = "") -> None:
        self.canvas, self.style, self.chance, self.copy = canvas, style, chance, copy
        self.width, self.height = page
        self.ink = "#000000"
        self.page_number = 1
        self.printed: list[str] = []
        self.taken: list[tuple[float, float, float, float, str]] = []
        canvas.setPageSize(page)

    def pick(self, *choices: T) -> T:
        return self.chance.choice(choices)

    def money(self, amount: Decimal) -> str:
        return spell_money(amount, self.style.money_style)

    def rupees(self, amount: Decimal) -> str:
        """With the rupee sign, in the one font that has it."""
        return ("₹ " if self.style.font == "unicode" else "Rs. ") + self.money(amount)

    def date(self, day: date | None) -> str | None:
        return spell_date(day, self.style.date_pattern) if day else None

    def font(self, text: str, size: float) -> tuple[str, float]:
        return FONTS[self.style.font][text.startswith("*")], size * FONT_SCALE.get(self.style.font, 1)

    def measure(self, text: str, size: float) -> float:
        return float(pdfmetrics.stringWidth(text.removeprefix("*"), *self.font(text, size)))

    def text(self, x: float, y: float, text: str, size: float = 0, align: str = "left") -> None:
        """One line. Here and everywhere else, a leading * asks for bold."""
        size = size or self.style.size
        shown, width = text.removeprefix("*"), self.measure(text, size)
        if not shown.strip():
            return
        left = x - width * {"left": 0, "centre": 0.5, "right": 1}[align]
        right, bottom = left + width, y + size
        if left < 4 or right > self.width - 4 or bottom > self.height - 4:
            raise ValueError(f"{shown!r} leaves the page")
        for other_left, other_top, other_right, other_bottom, other in self.taken:
            if left < other_right and other_left < right and y < other_bottom and other_top < bottom:
                raise ValueError(f"{shown!r} overlaps {other!r}")
        self.taken.append((left, y, right, bottom, shown))
        self.printed.append(shown)
        self.canvas.setFillColor(self.ink)
        self.canvas.setFont(*self.font(text, size))
        self.canvas.drawString(left, self.height - y - size * 0.82, shown)

    def wrap(self, text: str, width: float, size: float) -> list[str]:
        """Breaks at spaces, and within a word that is too wide by itself after a slash or a hyphen."""
        bold = "*" if text.startswith("*") else ""
        lines: list[str] = []
        for paragraph in text.removeprefix("*").split("\n"):
            line = ""
            for word in re.findall(r"\S+\s*", paragraph):
                fits = self.measure(bold + word.strip(), size) <= width
                for piece in [word] if fits else re.split(r"(?<=\w[/-])(?=\w)", word):
                    if line and self.measure(bold + (line + piece).strip(), size) > width:
                        lines.append(line)
                        line = ""
                    line += piece
            lines.append(line)
        return [bold + line.strip() for line in lines]

    def write(
        self, x: float, y: float, width: float, texts: Sequence[str | None], size: float = 0, align: str = "left"
    ) -> float:
        """Wrapped paragraphs, one under another. Like everything that takes up height, it returns the next free y."""
        size = size or self.style.size
        anchor = x + width * {"left": 0, "centre": 0.5, "right": 1}[align]
        for text in texts:
            if text is None:
                continue
            self.printed.append(text)
            for line in self.wrap(text, width, size):
                # What cannot be broken shrinks to fit, as it does in accounting programs.
                self.text(anchor, y, line, size * min(1, width / max(self.measure(line, size), 1)), align)
                y += size * LINE_SPACING
        return y

    def pairs(
        self,
        x: float,
        y: float,
        widths: tuple[float, float],
        pairs: Sequence[Pair],
        colon: bool = False,
        align: str = "left",
        gap: float = 1,
    ) -> float:
        """Labels in one column, and their values in the next."""
        for label, value in pairs:
            if value is not None:
                if colon:
                    self.text(x + widths[0] - 6, y, ":")
                y = gap + max(
                    self.write(x, y, widths[0] - 8, [label]),
                    self.write(x + widths[0], y, widths[1], [value], align=align),
                )
        return y

    def rule(self, x: float, y: float, to_x: float, to_y: float | None = None) -> None:
        self.canvas.setLineWidth(0.5)
        self.canvas.line(x, self.height - y, to_x, self.height - (y if to_y is None else to_y))

    def box(self, x: float, y: float, right: float, bottom: float, fill: str | None = None) -> None:
        self.canvas.setLineWidth(0.5)
        self.canvas.setFillColor(fill or "#ffffff")
        self.canvas.rect(x, self.height - bottom, right - x, bottom - y, stroke=not fill, fill=bool(fill))

    def qr_code(self, x: float, y: float, side: float) -> None:
        """Only the look of one: the squares are random, and encode nothing."""
        step = side / 29
        for row in range(29):
            for column in range(29):
                ring = min(max(abs(row - down), abs(column - across)) for down, across in ((3, 3), (3, 25), (25, 3)))
                if ring in (0, 1, 3) or (ring > 4 and self.chance.random() < 0.5):
                    left, top = x + column * step, y + row * step
                    self.box(left, top, left + step, top + step, "#000000")
        self.taken.append((x, y, x + side, y + side, "the QR code"))

    def new_page(self) -> None:
        self.canvas.showPage()
        self.taken.clear()
        self.page_number += 1
