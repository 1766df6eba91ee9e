"""Suppliers, and the sound documents that they issue."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from random import Random

from bills import Bill, Line, Reference, to_paise
from businesses import BUYER, FIRST_NAMES, Party, make_party
from goods import Trade
from layout import Layout

# Room is left at both ends of April to November for the orders before a bill, and the notes and due dates after it.
FIRST_DAY, LAST_DAY = date(2026, 4, 13), date(2026, 11, 14)
NUMBER_PREFIXES = {"credit_note": "CN", "debit_note": "DN", "quotation": "QT", "delivery_note": "DC"}


@dataclass
class Supplier:
    party: Party
    layout: Layout
    trade: Trade
    number_pattern: str
    first_serial: int
    bank_account: str
    days_used: list[date] = field(default_factory=list)

    def free_day(self, chance: Random) -> date:
        """Numbers follow the date, so one invoice a day keeps them apart."""
        days = [FIRST_DAY + timedelta(days=count) for count in range((LAST_DAY - FIRST_DAY).days + 1)]
        self.days_used.append(chance.choice([day for day in days if day not in self.days_used]))
        return self.days_used[-1]

    def number(self, kind: str, day: date) -> str:
        serial = self.first_serial + (day - FIRST_DAY).days
        if kind in NUMBER_PREFIXES:
            return f"{NUMBER_PREFIXES[kind]}/26-27/{serial // 4:03}"
        initials = "".join(word[0] for word in self.party.name.split() if word[0].isalpha())
        return self.number_pattern.format(n=serial, initials=initials[:3])


def make_supplier(chance: Random, layout: Layout, local: bool, others: list[Supplier]) -> Supplier:
    trade = chance.choice(layout.trades)
    taken = {other.party.name for other in others}
    free = [
        name for first in FIRST_NAMES for ending in trade.name_endings if (name := f"{first} {ending}") not in taken
    ]
    return Supplier(
        make_party(chance, chance.choice(free), local),
        layout,
        trade,
        chance.choice(layout.numbers),
        chance.randint(8, 700),
        random_digits(chance, "5###########"),
    )


def random_digits(chance: Random, pattern: str) -> str:
    return "".join(str(chance.randrange(10)) if character == "#" else character for character in pattern)


def make_lines(chance: Random, supplier: Supplier, count: int, one_rate: bool) -> list[Line]:
    layout, trade = supplier.layout, supplier.trade
    rate = chance.choice(trade.items).rate
    stock = [(item, variant) for item in trade.items for variant in trade.variants if item.rate == rate or not one_rate]
    discounted = layout.line_discounts and chance.random() < 0.5
    lines = []
    for item, variant in chance.sample(stock, min(count, len(stock))):
        few = layout.marketplace_order or item.unit == "Trip" or layout.page[0] < 300
        quantity = Decimal(chance.randint(1, 4) if few else chance.choice([4, 6, 10, 12, 18, 25, 40, 60, 100, 150]))
        if item.unit in ("Kg", "Mtr") and chance.random() < 0.5:
            quantity += Decimal(chance.choice(["0.5", "0.25", "0.75"]))
        price = Decimal(round(item.usual_price * chance.uniform(0.8, 1.3)))
        if layout.marketplace_order:
            # A marketplace sets a round price with tax, and works backwards.
            price = to_paise(price * 100 / (100 + item.rate))
        elif not layout.on_paper and chance.random() < 0.25:
            price += Decimal(chance.choice(["0.50", "0.25", "0.80"]))
        discount = chance.choice([0, 2, 5, 10]) if discounted else 0
        lines.append(Line(f"{item.name} {variant}", item.hsn, item.unit, quantity, price, item.rate, discount))
    return lines


def make_bill(
    chance: Random, supplier: Supplier, kind: str = "tax_invoice", long: bool = False, plain: bool = False
) -> Bill:
    """A `plain` bill has no freight and no discount at its foot."""
    layout, day = supplier.layout, supplier.free_day(chance)
    adjusted = layout.adjustments and not (long or plain) and chance.random() < 0.45
    count = chance.randint(34, 42) if long else chance.choice([1, 2, 2, 3, 3, 4, 5])
    heads = ("CGST", "SGST") if supplier.party.state_code == BUYER.state_code else ("IGST",)
    bill = Bill(
        kind,
        supplier.party,
        BUYER,
        supplier.number(kind, day),
        day,
        make_lines(chance, supplier, count, one_rate=layout.one_rate or adjusted),
        heads=() if kind == "bill_of_supply" else heads,
        transporter=make_party(chance, f"{chance.choice(FIRST_NAMES)} Carriers", local=chance.random() < 0.5),
        eway_number=random_digits(chance, "7###########"),
        bank_account=supplier.bank_account,
        rounded=layout.rounds and chance.random() < 0.75,
    )
    if adjusted:
        has_freight, has_discount = chance.choice([(True, False), (True, False), (False, True), (True, True)])
        bill.freight = Decimal(chance.randrange(150, 1500, 50) if has_freight else 0)
        bill.discount = Decimal(int(bill.subtotal * chance.choice([2, 3, 5]) / 100) if has_discount else 0)
    if layout.marketplace_order:
        bill.order = Reference(random_digits(chance, layout.marketplace_order), day - timedelta(chance.randint(0, 2)))
    elif layout.has_orders and kind == "tax_invoice" and chance.random() < 0.4:
        number = random_digits(chance, chance.choice(["KH/PO/1##", "PO-2###", "KH-26-3##"]))
        bill.order = Reference(number, day - timedelta(chance.randint(2, 12)))
    return bill
