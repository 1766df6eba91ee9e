"""Runs of text that most layouts need. The layout supplies the wording."""

from decimal import Decimal

from bills import Bill
from businesses import Party
from sheet import Pair, Sheet

TITLES = {
    "tax_invoice": ["Tax Invoice"],
    "credit_note": ["Credit Note"],
    "debit_note": ["Debit Note"],
    "bill_of_supply": ["Bill of Supply"],
    "quotation": ["Quotation", "Proforma Invoice"],
    "purchase_order": ["Purchase Order"],
    "delivery_note": ["Delivery Note", "Delivery Challan"],
}


def names(sheet: Sheet, bill: Bill, invoice_noun: str = "Invoice") -> tuple[str, str]:
    """The document's title, and what it calls itself in labels such as "Invoice No."."""
    title = sheet.pick(*TITLES[bill.kind])
    return title, invoice_noun if bill.kind in ("tax_invoice", "bill_of_supply") else title.removesuffix(" Invoice")


def party_lines(party: Party, gstin_label: str | None, name_prefix: str = "") -> list[str]:
    gstin = [gstin_label + party.gstin] if gstin_label is not None and party.gstin else []
    return [f"*{name_prefix}{party.name}", *party.address, *gstin]


def cited(sheet: Sheet, bill: Bill, order: tuple[str, str], original: tuple[str, str]) -> list[Pair]:
    """The order and the original invoice, where there are any, each with labels for its number and its date."""
    pairs: list[Pair] = []
    for (number_label, date_label), reference in ((order, bill.order), (original, bill.original)):
        if reference:
            pairs += [(number_label, reference.number), (date_label, sheet.date(reference.day))]
    return pairs


def run_together(pairs: list[Pair], separator: str = ": ") -> list[str]:
    return [f"{label}{separator}{value}" for label, value in pairs if value is not None]


def sums(
    sheet: Sheet,
    bill: Bill,
    subtotal: str | None,
    tax: str | None,
    taxable: str | None = None,
    discount: str = "Discount",
    freight: str = "Freight",
    round_off: str = "Round Off",
) -> list[Pair]:
    """The rows between the items and the total. A `tax` label with {rate} in it gives a row for each rate."""

    def row(label: str | None, amount: Decimal) -> list[Pair]:
        return [(label, sheet.money(amount))] if label and amount else []

    pairs = row(subtotal, bill.subtotal) + row(discount, bill.discount) + row(freight, bill.freight)
    pairs += row(taxable if bill.heads else None, bill.taxable)
    if tax:
        by_rate = [(rate, amount) for _, rate, _, amount in bill.groups()]
        for rate, amount in by_rate if "{rate}" in tax else [(0, bill.tax_per_head)]:
            for head in bill.heads:
                pairs += row(tax.format(head=head, rate=bill.head_rate(rate)), amount)
    return pairs + row(round_off, bill.round_off)


def account(sheet: Sheet, bill: Bill, paid: str, balance: str, previous: str | None = None) -> list[Pair]:
    """The state of the buyer's account: amounts that look like the total and are not."""
    if bill.kind != "tax_invoice":
        return []
    received = Decimal(int(bill.total * sheet.pick(0, 3, 5) / 1000) * 100)
    owed = Decimal(sheet.chance.randrange(1500, 90000, 10) if previous else 0)
    return [
        (previous or "", sheet.money(owed) if previous else None),
        (paid, sheet.money(received)),
        (balance, sheet.money(bill.total + owed - received)),
    ]


def bank_lines(bill: Bill) -> list[str]:
    return ["Bank: Marudesh Co-operative Bank", f"A/c No.: {bill.bank_account}", "IFSC: MDCB0000417"]


def notice(bill: Bill) -> str | None:
    return {
        "bill_of_supply": "Composition taxable person, not eligible to collect tax on supplies",
        "quotation": "Prices hold for 15 days. This is not a tax invoice.",
        "credit_note": "Reason: goods returned damaged",
        "debit_note": "Reason: rate difference",
    }.get(bill.kind)


def signature(sheet: Sheet, y: float, party: Party, role: str = "Authorised Signatory") -> float:
    return sheet.write(sheet.width - 265, y, 230, [f"*For {party.name}", "", "", role], align="right")
