"""The layouts of the holdout.

If you work on the reader of bills, stop here: a score on the holdout means something only while you have not seen it.
"""

from datetime import timedelta

from bills import Bill
from goods import CLOTH, METAL, PACKING, SUPPLIES, WOOD, Item, Trade
from layout import Layout, Split
from phrases import account, bank_lines, cited, names, notice, party_lines, run_together, signature, sums
from sheet import Sheet
from spelling import in_words, total_in_words
from tables import Look, column_totals, item_rows, items, per_head, table, tax_summary
from tally import label_grid, tally_items, tally_party


def tally_letterhead(sheet: Sheet, bill: Bill) -> None:
    """Tally's simple format: number and date in the top corners, and both parties centred."""
    title, noun = names(sheet, bill)
    sheet.pairs(30, 28, (92, 120), [(f"{noun} No.", f"*{bill.number or ''}"), ("Ref. No.", "")])
    sheet.pairs(460, 28, (38, 67), [("Dated", f"*{sheet.date(bill.day)}")])
    sheet.text(565, 44, sheet.copy.upper(), 7, "right")
    y = sheet.write(130, 58, 335, tally_party(bill.supplier), align="centre")
    sheet.text(297, y + 6, f"*{title.upper()}", 12, "centre")
    name, *rest = tally_party(bill.buyer)
    y = sheet.write(130, y + 26, 335, [f"*Party : {name[1:]}", *rest], align="centre")
    references = cited(sheet, bill, ("Order No.", "Order Dated"), ("Against Invoice No.", "Invoice Dated"))
    y = label_grid(
        sheet,
        30,
        y + 6,
        (125, 110, 180, 120),
        [
            [
                *(references or [("Order No.", ""), ("Payment Terms", "15 Days")]),
                ("Despatch Through", bill.transporter.name),
                ("Destination", bill.buyer.city),
            ]
        ],
    )
    y = tally_items(
        sheet,
        y,
        bill,
        [
            ("Sl No.", "serial", 24),
            ("Particulars", "description", 190),
            ("HSN/SAC", "hsn", 54),
            ("Quantity", "quantity_unit", 64),
            ("Rate", "price", 56),
            ("per", "unit", 28),
            ("Disc. %", "discount_percent", 34),
            ("Amount", "amount", 88),
        ],
        sheet.pick("{head} @{rate}% (Sales)", "{head} A/c"),
        460,
    )
    y = sheet.write(30, y + 4, 535, ["Amount Chargeable (in words)", total_in_words(bill, "*Rs. {} Only")])
    y = tax_summary(
        sheet,
        y + 3,
        bill,
        [
            ("GST Rate", "text", 50),
            ("Taxable Value", "amount", 70),
            *per_head(bill, ("{} Rate", "head_rate", 46), ("{} Amount", "head_tax", 64)),
        ],
        Look("columns", padding=2),
        False,
    )
    y = sheet.write(30, y + 4, 535, [in_words(bill.tax, "Tax Amount (in words) : Rs. {} Only"), notice(bill)])
    sheet.pairs(
        30,
        y + 8,
        (100, 80),
        account(sheet, bill, "Received :", "Closing Balance :", "Opening Balance :"),
        align="right",
    )
    y = signature(sheet, y + 8, bill.supplier)
    sheet.text(297, y + 10, f"This is a Computer Generated {noun}", align="centre")


def mybillbook(sheet: Sheet, bill: Bill) -> None:
    title, noun = names(sheet, bill)
    tint, supplier = sheet.pick("#e8e3f7", "#fdf0d5", "#dff1e7"), bill.supplier
    sheet.text(30, 28, f"*{title.upper()}", 10)
    sheet.text(160, 30, sheet.copy.upper(), 7.5)
    sheet.box(30, 52, 78, 100, tint)
    sheet.text(54, 64, f"*{supplier.name[0]}", 24, "centre")
    sheet.text(90, 52, f"*{supplier.name}", 17)
    sheet.write(
        90,
        76,
        470,
        [
            ", ".join(supplier.address),
            f"Mobile: {supplier.phone}    GSTIN: {supplier.gstin}    PAN Number: {supplier.pan}",
        ],
    )
    sheet.box(30, 110, 565, 134, tint)
    for x, text in zip(
        (38, 235, 430),
        run_together(
            [(f"{noun} No.", bill.number), (f"{noun} Date", sheet.date(bill.day)), ("Due Date", sheet.date(bill.due))]
        ),
    ):
        sheet.text(x, 118, text)
    y = sheet.write(30, 144, 190, ["*BILL TO", *party_lines(bill.buyer, "GSTIN: "), "Place of Supply: Rajasthan"])
    sheet.write(225, 144, 160, ["*SHIP TO", *party_lines(bill.buyer, None)])
    sheet.pairs(
        395,
        144,
        (85, 85),
        [
            *cited(sheet, bill, ("P.O. No.", "P.O. Date"), ("Linked Invoice", "Linked Date")),
            ("E-way Bill No.", sheet.pick(bill.eway_number, None)),
        ],
        align="right",
    )
    y = items(
        sheet,
        y + 12,
        bill,
        [
            ("ITEMS", "description", 165),
            ("HSN", "hsn", 56),
            ("QTY.", "quantity_unit", 62),
            ("RATE", "price", 56),
            ("DISC.", "discount", 54),
            ("TAX", "tax_both", 58),
            ("AMOUNT", "with_tax", 74),
        ],
        Look("rows", tint, reserve=240),
    )
    sheet.write(
        30,
        y + 12,
        250,
        [
            "*BANK DETAILS",
            *bank_lines(bill),
            "",
            "*TERMS AND CONDITIONS",
            notice(bill) or f"All disputes are subject to {supplier.city} jurisdiction only",
        ],
    )
    y = sheet.pairs(
        342,
        y + 12,
        (125, 95),
        [
            *sums(sheet, bill, None, "{head} @{rate}%", "Taxable Amount"),
            ("*Total Amount", f"*{sheet.rupees(bill.total)}"),
            *account(sheet, bill, "Received Amount", "Balance"),
        ],
        align="right",
        gap=3,
    )
    y = sheet.write(312, y + 8, 250, ["*Total Amount (in words)", total_in_words(bill, "{} Rupees")], align="right")
    sheet.write(312, y + 36, 250, ["*AUTHORISED SIGNATORY FOR", supplier.name], align="right")


def flipkart(sheet: Sheet, bill: Bill) -> None:
    supplier = bill.supplier
    sheet.text(297, 26, "*Tax Invoice", 13, "centre")
    sheet.write(
        30,
        50,
        340,
        [
            f"*Sold By: {supplier.name} ,",
            f"Ship-from Address: {', '.join(supplier.address)}, IN",
            f"*GSTIN - {supplier.gstin}",
        ],
    )
    sheet.qr_code(505, 24, 58)
    if bill.number:
        sheet.box(380, 88, 565, 104)
        sheet.text(472, 92, f"Invoice Number # {bill.number}", align="centre")
    sheet.rule(30, 110, 565)
    sheet.write(
        30,
        118,
        165,
        run_together(
            [
                *cited(sheet, bill, ("*Order ID", "Order Date"), ("", "")),
                ("Invoice Date", sheet.date(bill.day)),
                ("PAN", supplier.pan),
            ]
        ),
    )
    y = sheet.write(205, 118, 175, ["*Bill To", *party_lines(bill.buyer, "GSTIN: "), "Phone: xxxxxxxxxx"])
    sheet.write(390, 118, 175, ["*Ship To", *party_lines(bill.buyer, None)])
    sheet.text(30, y + 10, f"Total items: {len(bill.lines)}")
    rows = [
        row
        | {
            "text": f"FSN: ACC{bill.irn[place : place + 8].upper()}\nHSN/SAC: {line.hsn}",
            "description": "\n".join(
                [line.description, *(f"{head}: {bill.head_rate(line.rate)} %" for head in bill.heads)]
            ),
        }
        for place, (row, line) in enumerate(zip(item_rows(sheet, bill), bill.lines))
    ]
    y = table(
        sheet,
        y + 24,
        [
            ("Product", "text", 100),
            ("Title", "description", 120),
            ("Qty", "quantity", 26),
            ("Unit Price", "price", 48),
            ("Discounts /Coupons", "discount", 54),
            ("Taxable Value", "amount", 54),
            *per_head(bill, ("{}", "head_tax", 46)),
            ("Total", "with_tax", 56),
        ],
        rows,
        Look("open", padding=4),
        sheet.pick(column_totals(sheet, bill), None),
    )
    sheet.text(440, y + 14, "Grand Total", 13, "right")
    sheet.text(562, y + 14, f"*{sheet.rupees(bill.total)}", 13, "right")
    sheet.write(312, y + 40, 250, [supplier.name, "", "", "Authorized Signatory"], align="right")
    sheet.write(
        30,
        770,
        535,
        [
            "Returns Policy: keep this invoice and the original box for any return.",
            "Ordered through Jhatpatkart. E. & O.E. page 1 of 1",
        ],
        7,
    )


def job_work(sheet: Sheet, bill: Bill) -> None:
    """A half page for labour on the buyer's own material, whose challan and value are also given."""
    supplier = bill.supplier
    sheet.box(20, 18, 575, 402)
    sheet.text(28, 26, f"*{supplier.name}", 15)
    sheet.write(28, 46, 320, [", ".join(supplier.address), f"GST IN : {supplier.gstin}"])
    sheet.write(360, 26, 207, [sheet.pick("*JOB WORK INVOICE", "*LABOUR BILL (TAX INVOICE)")], 11, "right")
    sheet.pairs(
        410,
        46,
        (62, 95),
        [(sheet.pick("Sr. No.", "Bill No"), bill.number or ""), (sheet.pick("Dt.", "Bill Dt."), sheet.date(bill.day))],
        colon=True,
    )
    sheet.rule(20, 76, 575)
    sheet.pairs(
        28,
        82,
        (82, 230),
        [
            ("Principal", f"*{bill.buyer.name}"),
            ("Address", ", ".join(bill.buyer.address)),
            ("Principal GSTIN", bill.buyer.gstin or ""),
        ],
        colon=True,
    )
    sheet.pairs(
        380,
        82,
        (100, 88),
        [
            ("Your Challan No.", f"JW-{sheet.chance.randint(10, 99)}"),
            ("Challan Date", sheet.date(bill.day - timedelta(days=8))),
            ("Material Value", sheet.money(bill.subtotal // 100 * 600)),
        ],
        colon=True,
    )
    y = items(
        sheet,
        136,
        bill,
        [
            ("Nature of Work", "description", 210),
            ("SAC", "hsn", 50),
            ("Qty Done", "quantity_unit", 70),
            ("Labour Rate", "price", 70),
            ("Labour Charges", "amount", 86),
        ],
        Look("columns", margin=20, down_to=250),
    )
    sheet.write(28, y + 8, 300, [total_in_words(bill, "In words: {} rupees only"), "", *bank_lines(bill)])
    sheet.pairs(
        380,
        y + 6,
        (107, 85),
        [
            *sums(sheet, bill, "Total Labour", "{head} ({rate}%)", round_off="+ / -"),
            ("*Net Amount Rs.", f"*{sheet.money(bill.total)}"),
        ],
        align="right",
        gap=2,
    )
    sheet.text(28, 384, "Receiver's Signature")
    signature(sheet, 348, supplier, "Proprietor")


def dot_matrix(sheet: Sheet, bill: Bill) -> None:
    """An old program's output, in one width of type, with rows of characters for rules."""

    def put(y: float, *lines: str | None) -> float:
        for line in lines:
            if line is not None:
                if y > 790:
                    sheet.text(565, y, "Contd...2", align="right")
                    sheet.new_page()
                    y = 40
                sheet.text(36, y, line)
                y += 13
        return y

    title, noun = names(sheet, bill, "Inv")
    supplier, rule = bill.supplier, sheet.pick("-", "=") * 96
    y = put(
        36,
        sheet.copy.upper().rjust(96),
        title.upper().center(96),
        "*" + supplier.name.center(96),
        ", ".join(supplier.address).upper().center(96),
        rule,
    )
    buyer = [
        "SOLD TO :" if bill.priced else "DELIVERED TO :",
        bill.buyer.name.upper(),
        *(line.upper() for line in bill.buyer.address),
        f"PARTY GSTIN : {bill.buyer.gstin or ''}",
    ]
    details = [
        f"{label.upper():<21}: {value}"
        for label, value in [
            (f"{noun}.No", bill.number or ""),
            (f"{noun}.Dt", sheet.date(bill.day)),
            *cited(sheet, bill, ("Ord.No", "Ord.Dt"), ("Agst Inv", "Agst Inv Dt")),
            ("Tpt GSTIN", bill.transporter.gstin),
        ]
    ]
    y = put(y, *(f"{left:<54}{right}" for left, right in zip(buyer, details + [""] * 5)), rule)
    headings = {"serial": "SN", "description": "ITEM NAME", "hsn": "HSN", "quantity": "QTY", "unit": "UNIT"}
    if bill.priced:
        headings |= {"price": "RATE", "rate": "GST", "amount": "VALUE"}
    for row in [headings, *item_rows(sheet, bill)]:
        y = put(
            y,
            f"{row['serial']:>2} {row['description']:<40}{row['hsn']:<9}{row['quantity']:>8} {row['unit']:<5}"
            f"{row.get('price', ''):>10}{row.get('rate', ''):>6}{row.get('amount', ''):>14}",
            rule if row is headings else None,
        )
    y = put(y, "", rule)
    if bill.priced:
        rows = [
            *sums(
                sheet,
                bill,
                "GOODS VALUE",
                "{head} {rate}%",
                sheet.pick("ASSESSABLE VALUE", None),
                "LESS C.D.",
                "ADD BHADA",
                "R/OFF",
            ),
            ("BILL TOTAL", sheet.money(bill.total)),
        ]
        y = put(
            y,
            *(f"{label:>78} :{value:>16}" for label, value in rows),
            rule,
            *sheet.wrap(total_in_words(bill, "Rs. {} Only"), 515, sheet.style.size),
        )
    put(y, notice(bill), "", f"OUR GSTIN : {supplier.gstin}", f"FOR {supplier.name.upper()}".rjust(96))


def side_panel(sheet: Sheet, bill: Bill) -> None:
    """An online template: the amount due at the top, labels above values, and the buyer to the left of the supplier."""
    title, noun = names(sheet, bill)
    sheet.box(0, 0, 595, 88, sheet.pick("#20404f", "#5b2a3c"))
    sheet.ink = "#ffffff"
    sheet.text(40, 28, title, 24)
    sheet.text(40, 60, sheet.copy, 8)
    sheet.write(
        355, 28, 200, [sheet.pick("Amount (INR)", "Document total"), f"*{sheet.rupees(bill.total)}"], 12, "right"
    )
    sheet.ink = "#222222"
    details = [
        (f"{noun} number", bill.number),
        (sheet.pick("Date of issue", "Issued on"), sheet.date(bill.day)),
        ("Payment due", sheet.date(bill.due)),
        *cited(sheet, bill, ("Purchase order", "Ordered on"), ("Original invoice", "Originally issued")),
    ]
    for place, (label, value) in enumerate(pair for pair in details if pair[1]):
        top = sheet.write(40 + place * 104, 104, 100, [label], 7.5)
        sheet.write(40 + place * 104, top + 2, 76 if place == 0 else 100, [f"*{value}"])
    sheet.rule(40, 146, 555)
    for x, heading, party in (
        (40, sheet.pick("Billed To", "Client"), bill.buyer),
        (310, sheet.pick("Billed By", "Issued by"), bill.supplier),
    ):
        sheet.write(
            x, 156, 240, [heading, *party_lines(party, "GSTIN: " if party is bill.supplier else "Tax ID (GST): ")]
        )
    y = items(
        sheet,
        230,
        bill,
        [
            ("Item", "description_hsn", 200),
            ("Unit cost", "price", 62),
            ("Units", "quantity", 46),
            ("GST rate", "rate", 52),
            ("Line total", "amount", 80),
        ],
        Look("rows", "#f0f0f0", padding=2, margin=40, reserve=190),
    )
    sheet.write(40, y + 14, 250, ["*Payment details", *bank_lines(bill), notice(bill)])
    sheet.pairs(
        332,
        y + 14,
        (125, 95),
        [
            *sums(
                sheet,
                bill,
                "Subtotal",
                sheet.pick("{head}", "{head} ({rate}%)"),
                discount="Less discount",
                freight="Shipping",
                round_off="Adjustment",
            ),
            ("*Total (INR)", f"*{sheet.rupees(bill.total)}"),
        ],
        align="right",
        gap=5,
    )


def form_order(sheet: Sheet, bill: Bill) -> None:
    sheet.text(297, 30, "*PURCHASE ORDER", 13, "centre")
    sheet.write(33, 54, 260, ["Invoice To", *tally_party(bill.buyer)])
    sheet.rule(30, 128, 300)
    sheet.write(33, 132, 260, ["Supplier (Bill from)", *tally_party(bill.supplier)])
    label_grid(
        sheet,
        300,
        50,
        (135, 130),
        [
            [("Voucher No.", bill.number), ("Dated", sheet.date(bill.day))],
            [("Despatch through", "By road"), ("Destination", bill.buyer.city)],
        ],
    )
    sheet.box(30, 50, 300, 210)
    sheet.box(300, 50, 565, 210)
    y = tally_items(
        sheet,
        210,
        bill,
        [
            ("Sl No.", "serial", 24),
            ("Description of Goods", "description", 200),
            ("HSN/SAC", "hsn", 56),
            ("Quantity", "quantity_unit", 66),
            ("Rate", "price", 58),
            ("Amount", "amount", 90),
        ],
        "Input {head}",
        480,
    )
    y = sheet.write(30, y + 4, 535, ["Amount Chargeable (in words)", total_in_words(bill, "*INR {} Only")])
    signature(sheet, y + 12, bill.buyer)


JOB_WORK = Trade(
    ["Job Works", "Finishing Works", "Karigar Kendra"],
    ["Lot 12", "Lot 31", "Lot 47", "Lot 58"],
    [
        Item("Block printing", "998821", "Mtr", 28, 5),
        Item("Embroidery", "998821", "Pcs", 75, 5),
        Item("Buffing and polish", "998873", "Pcs", 34, 18),
        Item("Powder coating", "998873", "Kg", 48, 18),
    ],
)

HOLDOUT = Split(
    "holdout",
    [
        Layout(
            "tally-c",
            tally_letterhead,
            [PACKING, METAL],
            ["{initials}-{n}/26-27", "26-27/{n:04}"],
            ["{d}-%b-%Y", "{d}-%b-%y"],
            other_kinds=("credit_note", "debit_note"),
            line_discounts=True,
            adjustments=True,
            can_run_long=True,
        ),
        Layout(
            "mybillbook",
            mybillbook,
            [CLOTH, WOOD],
            ["{initials}/SL/{n}", "{n}"],
            ["%d/%m/%Y", "%d-%m-%Y"],
            ("unicode", "sans"),
            other_kinds=("quotation", "credit_note"),
            line_discounts=True,
            amounts_include_tax=True,
        ),
        Layout(
            "flipkart",
            flipkart,
            [SUPPLIES],
            ["FAB7Q2270000{n:04}", "BFK2I27{n:07}"],
            ["%d-%m-%Y"],
            ("sans", "unicode"),
            ("plain",),
            8,
            line_discounts=True,
            rounds=False,
            has_words=False,
            marketplace_order="OD4#################",
        ),
        Layout(
            "job-work",
            job_work,
            [JOB_WORK],
            ["{n}", "JW/{n}"],
            ["{d}.{m}.%Y", "%d/%m/%y"],
            ("serif", "sans"),
            ("equals", "dash"),
            9,
            (595, 420),
            one_rate=True,
            has_orders=False,
            on_paper=True,
        ),
        Layout(
            "dot-matrix",
            dot_matrix,
            [METAL, PACKING],
            ["G{n:05}", "S/{n}"],
            ["%d/%m/%y", "%d.%m.%Y"],
            ("mono",),
            ("plain", "indian"),
            9,
            other_kinds=("delivery_note", "debit_note"),
            adjustments=True,
            can_run_long=True,
        ),
        Layout(
            "online",
            side_panel,
            [WOOD, CLOTH],
            ["{initials}-2026-27-{n:04}"],
            ["%b %d, %Y", "{d} %B %Y", "%Y-%m-%d"],
            money_styles=("western", "indian"),
            size=9,
            other_kinds=("bill_of_supply", "quotation", "credit_note"),
            adjustments=True,
            has_words=False,
            can_run_long=True,
        ),
    ],
    Layout("order-c", form_order, [], [], ["{d}-%b-%y"]),
    priced_delivery_note=False,
)
