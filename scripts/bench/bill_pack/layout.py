"""What the planner needs to know about a layout, so that it asks only for bills that the layout can show."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from bills import Bill
from goods import Trade
from sheet import A4, Sheet, Style


@dataclass(frozen=True)
class Layout:
    name: str
    draw: Callable[[Sheet, Bill], None]
    trades: list[Trade]
    # Patterns for a document's number: {n} is the serial number and {initials} the supplier's.
    numbers: list[str]
    dates: list[str]
    fonts: tuple[str, ...] = ("sans", "serif", "unicode")
    money_styles: tuple[str, ...] = ("indian",)
    size: float = 8.5
    page: tuple[int, int] = A4
    # Kinds of document that it is used for besides tax invoices.
    other_kinds: tuple[str, ...] = ()
    line_discounts: bool = False
    # Freight, or a discount on the whole bill.
    adjustments: bool = False
    one_rate: bool = False
    rounds: bool = True
    has_words: bool = True
    has_orders: bool = True
    # A marketplace numbers every order itself, in this pattern, with a digit for each #.
    marketplace_order: str | None = None
    # Its lines show an amount with tax, and none without.
    amounts_include_tax: bool = False
    can_run_long: bool = False
    # It usually arrives on paper, so it is scanned more often than the others.
    on_paper: bool = False

    def style(self, chance: Random) -> Style:
        return Style(chance.choice(self.fonts), self.size, chance.choice(self.dates), chance.choice(self.money_styles))


@dataclass(frozen=True)
class Split:
    name: str
    layouts: list[Layout]
    purchase_order: Layout
    priced_delivery_note: bool
