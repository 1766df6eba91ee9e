"""The right answers: one line of labels.jsonl for each document in a file, in page order.

Values are as printed, even where the bill is wrong, and null is a value that is not printed. In the doubtful cases:

- A second copy of an invoice, or its e-way bill, is part of that invoice and has no line of its own.
- `taxable` and each tax are sums where the bill prints only parts. `taxable` includes freight and is after discounts.
  On a bill of supply it is the value of the goods.
- A line's `amount` is after that line's discount and before tax, unless the only amount printed includes tax.
  Freight and a discount on the whole bill are not lines.
- `order_number` is the order that a document cites, which may be a marketplace's. A purchase order has its own number
  under `number`, no `order_number`, and the vendor as its supplier.
- A credit note's amounts are positive. A proforma invoice is a `quotation`.
- A bill for more than was delivered has no `fault`, since nothing on the bill itself is wrong.
"""

from decimal import Decimal

from bills import Bill, Line
from layout import Layout
from planning import PlannedFile
from sheet import Sheet
from spelling import number_in_words


def line_amount(bill: Bill, line: Line, layout: Layout) -> Decimal:
    return bill.with_tax(line) if layout.amounts_include_tax else line.amount


def label(file: PlannedFile, bill: Bill) -> dict[str, object]:
    def money(amount: Decimal) -> str | None:
        return f"{amount:.2f}" if bill.priced else None

    taxes = {
        head.lower(): money(bill.tax_per_head) if head in bill.heads else None for head in ("IGST", "CGST", "SGST")
    }
    lines = [
        {
            "description": line.description,
            "hsn": line.hsn,
            "quantity": str(line.quantity),
            "price": money(line.price),
            "amount": money(line_amount(bill, line, file.layout)),
        }
        for line in bill.lines
    ]
    return {
        "file": file.name,
        "layout": file.layout.name,
        "scanned": file.scan is not None,
        "kind": bill.kind,
        "supplier_name": bill.supplier.name,
        "supplier_gstin": bill.supplier.gstin,
        "buyer_gstin": bill.buyer.gstin,
        "number": bill.number,
        "date": bill.day.isoformat(),
        "taxable": money(bill.taxable),
        **taxes,
        "total": money(bill.total),
        "order_number": bill.order.number if bill.order else None,
        "lines": lines,
        "fault": bill.fault,
    }


def check_printed(sheet: Sheet, bill: Bill, layout: Layout) -> None:
    """Stops a layout from leaving out something that the label says is there."""
    page = "\n".join(sheet.printed)
    wanted = [bill.supplier.name, bill.supplier.gstin, bill.buyer.gstin, bill.number, sheet.date(bill.day)]
    wanted += [reference.number for reference in (bill.order, bill.original) if reference]
    wanted += [text for line in bill.lines for text in (line.description, line.hsn, str(line.quantity))]
    if bill.priced:
        amounts = [amount for line in bill.lines for amount in (line.price, line_amount(bill, line, layout))]
        amounts += [bill.total, bill.freight, bill.discount, abs(bill.round_off)]
        wanted += [sheet.money(amount) for amount in amounts if amount]
        if layout.has_words:
            wanted.append(number_in_words(int(bill.total + bill.words_error)))
        by_line = [bill.tax_on(line.amount, line.rate) for line in bill.lines]
        ways = [[bill.tax_per_head], [tax for *_, tax in bill.groups()], by_line]
        if bill.heads and not any(all(sheet.money(tax) in page for tax in way) for way in ways):
            raise ValueError("the tax is printed neither whole nor in parts")
    for text in wanted:
        if text and text not in page:
            raise ValueError(f"{text!r} is not printed")
