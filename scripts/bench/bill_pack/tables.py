"""Tables: any table, the table of items, and the summary of tax."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from bills import Bill, Line
from sheet import LINE_SPACING, Sheet

# A heading, the name of what goes under it (see `cells`), and the column's share of the width.
Column = tuple[str, str, float]
Row = dict[str, str]
LEFT_ALIGNED = {"serial", "description", "description_hsn", "hsn", "unit", "text"}
TAX_COLUMNS = {"rate", "head_rate", "head_tax", "head_both", "tax", "tax_both"}


@dataclass(frozen=True)
class Look:
    # "grid", "columns" (no rules between rows), "rows" (none between columns), "open" (only around the headings).
    rules: str = "grid"
    heading_fill: str | None = None
    heading_ink: str | None = None
    padding: float = 3
    margin: float = 30
    # Printed stationery has a table of fixed depth, however few the rows.
    down_to: float = 0
    # The height to keep free under the table for what follows it.
    reserve: float = 0


def table(
    sheet: Sheet, y: float, columns: Sequence[Column], rows: Sequence[Row], look: Look, foot: Row | None = None
) -> float:
    left, right = look.margin, sheet.width - look.margin
    scale = (right - left) / sum(share for *_, share in columns)
    edges = list(accumulate((share * scale for *_, share in columns), initial=left))
    size = sheet.style.size

    def put(y: float, row: Row) -> float:
        return (
            look.padding
            - 1
            + max(
                sheet.write(
                    start + 3,
                    y + look.padding,
                    end - start - 6,
                    [row.get(key, "")],
                    align="left" if key.split(":")[0] in LEFT_ALIGNED else "right",
                )
                for (_, key, _), (start, end) in zip(columns, pairwise(edges))
            )
        )

    def put_headings(y: float) -> float:
        depth = max(len(sheet.wrap(f"*{heading}", share * scale - 6, size)) for heading, _, share in columns)
        ink = sheet.ink
        if look.heading_fill:
            sheet.box(left, y, right, y + depth * size * LINE_SPACING + 2 * look.padding - 1, look.heading_fill)
        sheet.ink = look.heading_ink or ink
        below = put(y, {key: f"*{heading}" for heading, key, _ in columns})
        sheet.ink = ink
        sheet.rule(left, y, right)
        sheet.rule(left, below, right)
        return below

    def close(top: float, y: float) -> None:
        sheet.rule(left, y, right)
        if look.rules in ("grid", "columns"):
            for edge in edges:
                sheet.rule(edge, top, edge, y)

    top, y = y, put_headings(y)
    for place, row in enumerate(rows):
        # The last few rows move to a new page with the totals, which never stand there alone.
        if y > sheet.height - 70 - (look.reserve if len(rows) - place <= 3 else 0):
            close(top, y)
            sheet.text(right, y + 6, "continued ...", align="right")
            sheet.new_page()
            sheet.text(right, 30, f"(Page {sheet.page_number})", align="right")
            top, y = 48, put_headings(48)
        y = put(y, row)
        if look.rules in ("grid", "rows"):
            sheet.rule(left, y, right)
    y = max(y, look.down_to)
    if foot:
        sheet.rule(left, y, right)
        y = put(y, foot)
    close(top, y)
    return y


def cells(sheet: Sheet, bill: Bill, serial: int, line: Line) -> Row:
    """Everything that a layout might print about one item."""
    row = {
        "serial": str(serial),
        "description": line.description,
        "hsn": line.hsn,
        "unit": line.unit,
        "description_hsn": f"{line.description}\nHSN: {line.hsn}",
        "quantity": str(line.quantity),
        "quantity_2dp": f"{line.quantity:.2f}",
        "quantity_unit": f"{line.quantity} {line.unit}",
    }
    if not bill.priced:
        return row
    head_tax = bill.tax_on(line.amount, line.rate)
    tax, head_rate = sheet.money(head_tax * len(bill.heads)), f"{bill.head_rate(line.rate)}%"
    row |= {
        "price": sheet.money(line.price),
        "gross": sheet.money(line.gross),
        "amount": sheet.money(line.amount),
        "discount_percent": f"{line.discount_percent} %" if line.discount_percent else "",
        "discount": sheet.money(line.gross - line.amount),
        "with_tax": sheet.money(bill.with_tax(line)),
        "rate": f"{line.rate}%",
        "tax": tax,
        "tax_both": f"{tax} ({line.rate}%)",
    }
    for head in bill.heads:
        row |= {
            f"head_rate:{head}": head_rate,
            f"head_tax:{head}": sheet.money(head_tax),
            f"head_both:{head}": f"{sheet.money(head_tax)}\n{head_rate}",
        }
    return row


def item_rows(sheet: Sheet, bill: Bill) -> list[Row]:
    return [cells(sheet, bill, serial, line) for serial, line in enumerate(bill.lines, 1)]


def items(sheet: Sheet, y: float, bill: Bill, columns: Sequence[Column], look: Look, foot: Row | None = None) -> float:
    wanted = [column for column in columns if bill.heads or column[1] not in TAX_COLUMNS]
    return table(sheet, y, wanted, item_rows(sheet, bill), look, foot)


def per_head(bill: Bill, *columns: Column) -> list[Column]:
    """The columns once for each tax head, whose name replaces {} in the headings."""
    return [(heading.format(head), f"{key}:{head}", share) for head in bill.heads for heading, key, share in columns]


def column_totals(sheet: Sheet, bill: Bill, word: str = "Total") -> Row:
    return {
        "description": f"*{word}",
        "description_hsn": f"*{word}",
        "amount": f"*{sheet.money(bill.taxable)}",
        "tax": f"*{sheet.money(bill.tax)}",
        "tax_both": f"*{sheet.money(bill.tax)}",
        **{f"head_tax:{head}": f"*{sheet.money(bill.tax_per_head)}" for head in bill.heads},
    }


def tax_summary(sheet: Sheet, y: float, bill: Bill, columns: Sequence[Column], look: Look, totals: bool) -> float:
    """One row for each rate, or for each HSN if the columns have one."""
    if not bill.heads:
        return y
    rows = []
    for hsn, rate, value, tax in bill.groups(by_hsn=any(key == "hsn" for _, key, _ in columns)):
        row = {"hsn": hsn, "text": f"{rate}%", "amount": sheet.money(value), "tax": sheet.money(tax * len(bill.heads))}
        for head in bill.heads:
            row |= {f"head_rate:{head}": f"{bill.head_rate(rate)}%", f"head_tax:{head}": sheet.money(tax)}
        rows.append(row)
    foot = column_totals(sheet, bill) | {"hsn": "*Total", "text": "*Total"}
    return table(sheet, y, columns, rows, look, foot if totals else None)
