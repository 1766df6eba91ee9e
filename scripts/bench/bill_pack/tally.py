"""The parts that bills in the style of Tally, the commonest accounting program, have in common."""

from collections.abc import Sequence
from itertools import pairwise

from bills import Bill
from businesses import Party
from phrases import party_lines, sums
from sheet import Pair, Sheet
from tables import Column, Look, item_rows, table


def tally_party(party: Party) -> list[str]:
    return [*party_lines(party, "GSTIN/UIN : "), f"State Name : {party.state}, Code : {party.state_code}"]


def label_grid(sheet: Sheet, x: float, y: float, widths: Sequence[float], rows: Sequence[Sequence[Pair]]) -> float:
    """Boxes with a label above its value. An empty box is still printed."""
    for row in rows:
        edges = [x + sum(widths[:place]) for place in range(len(row))] + [x + sum(widths)]
        bottom = (
            max(
                sheet.write(left + 3, y + 2, right - left - 6, [label, f"*{value or ''}"])
                for (label, value), left, right in zip(row, edges, edges[1:])
            )
            + 1
        )
        for left, right in pairwise(edges):
            sheet.box(left, y, right, bottom)
        y = bottom
    return y


def stacked_boxes(sheet: Sheet, x: float, y: float, right: float, blocks: Sequence[Sequence[str]]) -> float:
    for block in blocks:
        sheet.rule(x, y, right)
        y = sheet.write(x + 3, y + 3, right - x - 6, block) + 3
    return y


def tally_items(sheet: Sheet, y: float, bill: Bill, columns: Sequence[Column], tax_label: str, down_to: float) -> float:
    """Tally lists freight, tax and rounding inside the table, as if they were items."""
    rows = [row | {"description": f"*{row['description']}"} for row in item_rows(sheet, bill)]
    foot = {"description": "Total"}
    if len({line.unit for line in bill.lines}) == 1:
        foot["quantity_unit"] = f"*{sum(line.quantity for line in bill.lines)} {bill.lines[0].unit}"
    if bill.priced:
        if len(bill.lines) > 1:
            rows.append({"amount": sheet.money(bill.subtotal)})
        for label, amount in sums(
            sheet,
            bill,
            None,
            tax_label,
            discount="Less : Discount",
            freight=sheet.pick("Freight Charges", "Packing & Forwarding", "Cartage"),
            round_off=sheet.pick("Round Off", "Rounded Off", "R/O"),
        ):
            shown = f"-{amount}" if label.startswith("Less") else amount or ""
            rows.append({"description": f"*{label}", "amount": "*" + shown.replace("-", "(-)")})
        foot["amount"] = f"*{sheet.rupees(bill.total)}"
    return table(sheet, y, columns, rows, Look("columns", padding=2, down_to=down_to, reserve=200), foot)
