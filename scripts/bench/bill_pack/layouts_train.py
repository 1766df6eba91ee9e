"""The layouts of the training split."""

from dataclasses import replace

from bills import Bill
from goods import CLOTH, METAL, PACKING, SUPPLIES, WOOD
from layout import Layout, Split
from phrases import account, bank_lines, cited, names, notice, party_lines, run_together, signature, sums
from sheet import Pair, Sheet
from spelling import in_words, total_in_words
from tables import Look, column_totals, item_rows, items, per_head, table, tax_summary
from tally import label_grid, stacked_boxes, tally_items, tally_party


def tally_classic(sheet: Sheet, bill: Bill) -> None:
    title, noun = names(sheet, bill)
    sheet.text(297, 24, f"*{title}", 13, "centre")
    sheet.text(565, 28, f"({sheet.copy.upper()})" if sheet.copy else "", 7.5, "right")
    buyer = tally_party(bill.buyer)
    left = stacked_boxes(
        sheet, 30, 44, 300, [tally_party(bill.supplier), ["Consignee (Ship to)", *buyer], ["Buyer (Bill to)", *buyer]]
    )
    order, original = bill.order, bill.original
    right = label_grid(
        sheet,
        300,
        44,
        (135, 130),
        [
            [(f"{noun} No.", bill.number), ("Dated", sheet.date(bill.day))],
            [("Original Invoice No. & Date", f"{original.number} dt. {sheet.date(original.day)}")]
            if original
            else [("Delivery Note" if bill.priced else "Other References", ""), ("Mode/Terms of Payment", "15 Days")],
            [("Buyer's Order No.", order.number if order else ""), ("Dated", sheet.date(order.day) if order else "")],
            [("Dispatch Doc No.", sheet.pick("", "4471", "LR 2098")), ("Delivery Note Date", "")],
            [("Dispatched through", bill.transporter.name), ("Destination", bill.buyer.city)],
        ],
    )
    y = max(left, sheet.write(303, right + 2, 250, ["Terms of Delivery", ""]))
    sheet.box(30, 44, 300, y)
    sheet.box(300, 44, 565, y)
    top = tally_items(
        sheet,
        y,
        bill,
        [
            ("Sl No.", "serial", 24),
            ("Description of Goods", "description", 190),
            ("HSN/SAC", "hsn", 54),
            ("Quantity", "quantity_unit", 62),
            ("Rate", "price", 54),
            ("per", "unit", 28),
            ("Disc. %", "discount_percent", 36),
            ("Amount", "amount", 88),
        ],
        sheet.pick("Output {head} @ {rate}%", "{head}", "{head} {rate}%"),
        480,
    )
    sheet.text(562, top + 3, "E. & O.E", align="right")
    y = top + 16
    if bill.priced:
        y = (
            sheet.write(
                33,
                top + 3,
                470,
                ["Amount Chargeable (in words)", total_in_words(bill, "*INR {} Only", " and {} paise")],
            )
            + 3
        )
        y = tax_summary(
            sheet,
            y,
            bill,
            [
                ("HSN/SAC", "hsn", 130),
                ("Taxable Value", "amount", 70),
                *per_head(bill, ("{} Rate", "head_rate", 34), ("{} Amount", "head_tax", 56)),
                ("Total Tax Amount", "tax", 62),
            ],
            Look("columns", padding=2),
            totals=True,
        )
        if bill.heads:
            y = sheet.write(
                33, y + 4, 525, [in_words(bill.tax, "Tax Amount (in words) : INR {} Only", " and {} paise")]
            )
    declaration = notice(bill) or "We declare that all particulars shown here are true and correct."
    sheet.write(33, y + 6, 260, [f"Company's PAN : {bill.supplier.pan}", "Declaration", declaration])
    y = signature(sheet, y + 8, bill.supplier) + 4
    sheet.box(30, top, 565, y)
    sheet.text(297, y + 6, f"This is a Computer Generated {noun}", align="centre")


def busy(sheet: Sheet, bill: Bill) -> None:
    title, noun = names(sheet, bill)
    supplier = bill.supplier
    sheet.text(34, 34, f"*GSTIN : {supplier.gstin}")
    sheet.text(561, 34, sheet.copy, align="right")
    sheet.text(297, 36, f"*{title.upper()}", 10, "centre")
    sheet.text(297, 52, f"*{supplier.name}", 17, "centre")
    top = sheet.write(30, 74, 535, [", ".join(supplier.address), f"Tel. : {supplier.phone}"], align="centre") + 4
    middle = 4 + max(
        sheet.pairs(
            34,
            top + 4,
            (105, 150),
            [
                (f"{noun} No.", bill.number or ""),
                (sheet.pick("Dated", f"Date of {noun}"), sheet.date(bill.day)),
                ("Place of Supply", "Rajasthan (08)"),
                ("Reverse Charge", "N"),
                *cited(sheet, bill, ("P.O. No.", "P.O. Date"), ("Org. Inv. No.", "Org. Inv. Date")),
            ],
            colon=True,
        ),
        sheet.pairs(
            302,
            top + 4,
            (95, 160),
            [
                ("GR/RR No.", str(sheet.chance.randint(1000, 9999))),
                ("Transport", bill.transporter.name),
                ("Transporter ID", sheet.pick(bill.transporter.gstin, None)),
                ("Station", bill.buyer.city),
                ("E-Way Bill No.", bill.eway_number),
            ],
            colon=True,
        ),
    )
    for x, heading in ((34, "*Billed to :"), (302, "*Shipped to :")):
        y = sheet.write(x, middle + 4, 255, [heading, *party_lines(bill.buyer, "GSTIN / UIN : ")]) + 6
    for bottom in (top, middle, y):
        sheet.box(30, 30, 565, bottom)
    sheet.rule(297, top, 297, y)
    top = items(
        sheet,
        y,
        bill,
        [
            ("S.N.", "serial", 28),
            ("Description of Goods", "description", 200),
            ("HSN/SAC Code", "hsn", 58),
            ("Qty.", "quantity_2dp", 48),
            ("Unit", "unit", 34),
            ("Price", "price", 62),
            ("Amount(Rs.)", "amount", 82),
        ],
        Look("columns", padding=2, down_to=440, reserve=280),
    )
    rows = sums(
        sheet,
        bill,
        " ",
        "Add : {head} @ {rate} %",
        discount="Less : Discount",
        freight="Add : Freight & Forwarding Charges",
        round_off="Less : Rounded Off (-)" if bill.round_off < 0 else "Add : Rounded Off (+)",
    )
    unsigned = [(label, (value or "").lstrip("-")) for label, value in rows]
    y = sheet.pairs(
        300, top + 4, (180, 82), [*unsigned, ("*Grand Total", f"*{sheet.money(bill.total)}")], align="right"
    )
    sheet.rule(30, y + 2, 565)
    y = tax_summary(
        sheet,
        y + 8,
        bill,
        [
            ("Tax Rate", "text", 50),
            ("Taxable Amt.", "amount", 70),
            *per_head(bill, ("{} Amt.", "head_tax", 60)),
            ("Total Tax", "tax", 60),
        ],
        Look("open", padding=2, margin=110),
        totals=sheet.pick(True, False),
    )
    y = (
        sheet.write(
            34,
            y + 8,
            525,
            [total_in_words(bill, "*Rupees {} Only", " and Paisa {}"), "  ".join(bank_lines(bill)), notice(bill)],
        )
        + 4
    )
    sheet.rule(30, y, 565)
    sheet.write(
        34,
        y + 4,
        270,
        [
            "*Terms & Conditions",
            "1. Goods once sold will not be taken back.",
            "2. Interest @ 18% p.a. will be charged on late payment.",
        ],
        7.5,
    )
    sheet.box(30, top, 565, signature(sheet, y + 4, supplier) + 4)


def vyapar(sheet: Sheet, bill: Bill) -> None:
    title, noun = names(sheet, bill)
    colour, supplier = sheet.pick("#7b72d6", "#1778b5", "#b3372f"), bill.supplier
    sheet.text(30, 34, f"*{supplier.name}", 15)
    y = sheet.write(
        30,
        56,
        350,
        [
            ", ".join(supplier.address),
            f"Phone no.: {supplier.phone}",
            f"GSTIN: {supplier.gstin}",
            f"State: {supplier.state_code}-{supplier.state}",
        ],
    )
    sheet.rule(30, y + 4, 565)
    sheet.ink = colour
    sheet.text(297, y + 12, f"*{title}", 15, "centre")
    sheet.ink = "#000000"
    details = run_together(
        [
            (f"{noun} No.", bill.number),
            ("Date", sheet.date(bill.day)),
            ("Due Date", sheet.date(bill.due)),
            ("Place of Supply", "08-Rajasthan"),
            *cited(sheet, bill, ("PO Number", "PO Date"), ("Invoice No.", "Invoice Date")),
        ]
    )
    y = max(
        sheet.write(30, y + 38, 250, ["*Bill To", *party_lines(bill.buyer, "GSTIN Number: ")]),
        sheet.write(315, y + 38, 250, [f"*{noun} Details", *details], align="right"),
    )
    y = items(
        sheet,
        y + 10,
        bill,
        [
            ("#", "serial", 22),
            ("Item name", "description", 150),
            ("HSN/ SAC", "hsn", 58),
            ("Quantity", "quantity", 50),
            ("Unit", "unit", 34),
            ("Price/ unit", "price", 62),
            ("GST", "tax_both", 92),
            ("Amount", "with_tax", 72),
        ],
        Look("open", colour, "#ffffff", 4, reserve=230),
    )
    sheet.write(
        30,
        y + 12,
        270,
        [
            f"*{noun} Amount In Words",
            total_in_words(bill, "{} Rupees only"),
            "",
            "*Terms And Conditions",
            notice(bill) or "Thanks for doing business with us!",
            "",
            "*Pay To:",
            *bank_lines(bill),
        ],
    )
    y = sheet.pairs(
        340,
        y + 12,
        (125, 100),
        [
            *sums(sheet, bill, sheet.pick("Sub Total", None), "{head}@{rate}%", round_off="Round off"),
            ("*Total", f"*{sheet.rupees(bill.total)}"),
            *account(sheet, bill, "Received", "Current Balance", "Previous Balance"),
        ],
        align="right",
        gap=3,
    )
    signature(sheet, y + 16, supplier, "Authorized Signatory")


def amazon(sheet: Sheet, bill: Bill) -> None:
    sheet.text(30, 34, "*bazaarnadi.in", 22)
    sheet.write(265, 34, 300, ["*Tax Invoice/Bill of Supply/Cash Memo", f"({sheet.copy})"], 11, "right")
    supplier, buyer = bill.supplier, party_lines(bill.buyer, "GST Registration No: ")
    sheet.write(
        30,
        100,
        250,
        [
            "*Sold By :",
            supplier.name,
            *supplier.address,
            "IN",
            "",
            f"PAN No: {supplier.pan}",
            f"GST Registration No: {supplier.gstin}",
        ],
    )
    y = (
        sheet.write(
            315,
            100,
            250,
            [
                "*Billing Address :",
                *buyer,
                "State/UT Code: 08",
                "",
                "*Shipping Address :",
                *buyer,
                "Place of supply: RAJASTHAN",
                "Place of delivery: RAJASTHAN",
            ],
            align="right",
        )
        + 10
    )
    sheet.write(30, y, 250, run_together(cited(sheet, bill, ("Order Number", "Order Date"), ("", ""))))
    y = sheet.write(
        315,
        y,
        250,
        run_together(
            [
                ("Invoice Number", bill.number),
                ("Invoice Details", f"MP-{supplier.state_code}-{bill.eway_number[3:]}-2627"),
                ("Invoice Date", sheet.date(bill.day)),
            ],
            " : ",
        ),
        align="right",
    )
    # The tax heads are stacked within each item's row, and only their joint total is printed.
    rows = [
        row
        | {
            "head_rate": "\n".join(row[f"head_rate:{head}"] for head in bill.heads),
            "head_tax": "\n".join(row[f"head_tax:{head}"] for head in bill.heads),
            "text": "\n".join(bill.heads),
        }
        for row in item_rows(sheet, bill)
    ]
    top = table(
        sheet,
        y + 12,
        [
            ("Sl. No", "serial", 22),
            ("Description", "description_hsn", 170),
            ("Unit Price", "price", 50),
            ("Qty", "quantity", 26),
            ("Net Amount", "amount", 56),
            ("Tax Rate", "head_rate", 34),
            ("Tax Type", "text", 36),
            ("Tax Amount", "head_tax", 54),
            ("Total Amount", "with_tax", 72),
        ],
        rows,
        Look("grid", "#dddddd"),
        {
            "description_hsn": "*TOTAL:",
            "head_tax": f"*{sheet.money(bill.tax)}",
            "with_tax": f"*{sheet.rupees(bill.total)}",
        },
    )
    y = sheet.write(34, top + 4, 520, ["*Amount in Words:", total_in_words(bill, "*{} only")], 10)
    y = signature(sheet, y + 6, supplier, "Authorized Signatory") + 4
    sheet.box(30, top, 565, y)
    sheet.text(30, y + 6, "Whether tax is payable under reverse charge - No")
    sheet.text(297, 805, "Please note that this invoice is not a demand for payment", 7, "centre")


def bill_book(sheet: Sheet, bill: Bill) -> None:
    """A form printed in one colour and filled in by pen, with a row for every tax head whether used or not."""
    press, printed = sheet.pick("#a01818", "#202020", "#14532d"), sheet.style
    written = replace(printed, font="pen")

    def fill_in(x: float, y: float, right: float, label: str, value: str | None, align: str = "left") -> None:
        sheet.text(x, y, label)
        start = x + sheet.measure(label, printed.size) + 5
        sheet.rule(start, y + 11, right)
        sheet.style, sheet.ink = written, "#1b2f8f"
        sheet.write(start + 2, y + sheet.chance.uniform(-1.5, 0.5), right - start - 4, [value], align=align)
        sheet.style, sheet.ink = printed, press

    title, _ = names(sheet, bill)
    sheet.ink = press
    sheet.canvas.setStrokeColor(press)
    sheet.text(24, 24, f"GSTIN : {bill.supplier.gstin}", 8)
    sheet.text(396, 24, f"Mob. {bill.supplier.phone}", 8, "right")
    sheet.text(215, 24, f"*{title.upper()}", 9, "centre")
    sheet.write(24, 42, 372, [f"*{bill.supplier.name}"], 17, "centre")
    sheet.write(24, 68, 372, ["Manufacturers & General Order Suppliers", ", ".join(bill.supplier.address)], 8, "centre")
    sheet.rule(20, 94, 400)
    fill_in(24, 102, 140, sheet.pick("No.", "Bill No.", "S. No."), bill.number)
    fill_in(285, 102, 396, "Date", sheet.date(bill.day))
    fill_in(24, 122, 396, "M/s.", f"{bill.buyer.name}, {bill.buyer.city}")
    fill_in(24, 142, 290, "Party's GSTIN", bill.buyer.gstin)
    fill_in(300, 142, 396, "State Code", "08")
    columns = [
        ("S.No.", "serial", 34),
        ("PARTICULARS", "description", 145),
        ("HSN Code", "hsn", 56),
        ("Qty.", "quantity", 40),
        ("Rate", "price", 56),
        ("Amount", "amount", 76),
    ]
    y = table(sheet, 164, columns, [], Look("columns", margin=20, down_to=390))
    sheet.style, sheet.ink = written, "#1b2f8f"
    for place, row in enumerate(item_rows(sheet, bill)):
        x = 20.0
        for _, key, share in columns:
            width = share * 380 / sum(column[2] for column in columns)
            sheet.write(x + 3, 198 + place * 32 + sheet.chance.uniform(-1, 1), width - 6, [row[key]])
            x += width
    sheet.style, sheet.ink = printed, press
    rate = bill.head_rate(bill.lines[0].rate)
    taxes: list[Pair] = [
        (f"{head} @ {rate}%", sheet.money(bill.tax_per_head)) if head in bill.heads else (f"{head} @ ....%", None)
        for head in ("CGST", "SGST", "IGST")
    ]
    for place, (label, value) in enumerate(
        [
            ("Total", sheet.money(bill.taxable)),
            *taxes,
            ("R. Off", sheet.money(bill.round_off) if bill.round_off else None),
            ("*G. Total", sheet.money(bill.total)),
        ]
    ):
        fill_in(250, y + 8 + place * 19, 396, label, value, "right")
    sheet.write(24, y + 70, 210, [*bank_lines(bill), notice(bill)], 7.5)
    fill_in(24, y + 8, 235, "Rupees", total_in_words(bill, "{} only"))
    signature(sheet, 524, bill.supplier, "Prop.")
    sheet.text(24, 558, "E. & O. E.", 8)
    sheet.box(20, 18, 400, 577)


def spreadsheet(sheet: Sheet, bill: Bill) -> None:
    """The buyer comes first, the supplier's GSTIN is in the footer, and a long number wraps in its narrow cell."""
    title, noun = names(sheet, bill, sheet.pick("Invoice", "Bill", "Inv."))
    fill = sheet.pick("#d9e1f2", "#fce4d6", "#e2efda")
    sheet.box(30, 40, 565, 68, fill)
    sheet.text(297, 47, f"*{title.upper()}", 15, "centre")
    sheet.text(560, 50, sheet.copy, 7, "right")
    y = 76.0
    details = [
        (f"{noun} No", bill.number or ""),
        (f"{noun} Date", sheet.date(bill.day)),
        *cited(sheet, bill, ("Your Order", "Order Dt"), ("Against Bill", "Bill Dt")),
    ]
    for pair in details:
        below = sheet.pairs(418, y + 3, (80, 64), [pair])
        sheet.box(414, y, 494, below)
        sheet.box(494, y, 565, below)
        y = below
    parties = sheet.write(
        34,
        78,
        300,
        [
            sheet.pick("Customer:", "Details of Receiver (Billed to)"),
            *party_lines(bill.buyer, "GST No: "),
            "",
            sheet.pick("From:", "Supplier:"),
            *party_lines(bill.supplier, None),
        ],
    )
    y = items(
        sheet,
        max(y, parties) + 10,
        bill,
        [
            ("Sr", "serial", 22),
            ("Product", "description", 190),
            ("HSN", "hsn", 56),
            ("Qty", "quantity", 42),
            ("UOM", "unit", 36),
            ("Rate", "price", 60),
            ("GST %", "rate", 40),
            ("Value", "amount", 80),
        ],
        Look("grid", fill, reserve=220),
    )
    sheet.write(
        34,
        y + 8,
        280,
        ["Total amount in words:", total_in_words(bill, "*Rs. {} Only"), "", *bank_lines(bill), notice(bill)],
    )
    for pair in [
        *sums(
            sheet,
            bill,
            "Total",
            "Add: {head}",
            sheet.pick("Total Amount before Tax", "Taxable Value"),
            "Less: Discount",
            "Add: Transport",
        ),
        (sheet.pick("*Total Amount after Tax", "*Net Payable"), f"*{sheet.money(bill.total)}"),
    ]:
        below = sheet.pairs(340, y + 3, (144, 78), [pair], align="right", gap=2)
        sheet.box(336, y, 484, below)
        sheet.box(484, y, 565, below)
        y = below
    signature(sheet, y + 20, bill.supplier)
    sheet.rule(30, 800, 565)
    sheet.text(297, 806, f"{bill.supplier.name} | GSTIN {bill.supplier.gstin} | Ph {bill.supplier.phone}", 8, "centre")


def boxed_order(sheet: Sheet, bill: Bill) -> None:
    sheet.text(30, 36, f"*{bill.buyer.name}", 18)
    sheet.write(30, 60, 280, party_lines(bill.buyer, "GSTIN: ")[1:])
    sheet.text(565, 36, "*PURCHASE ORDER", 15, "right")
    sheet.pairs(405, 62, (60, 100), [("PO No.", bill.number), ("PO Date", sheet.date(bill.day))], align="right")
    for x, heading, lines in (
        (30, "*VENDOR", party_lines(bill.supplier, "GSTIN: ")),
        (310, "*SHIP TO", party_lines(bill.buyer, None)),
    ):
        sheet.box(x, 115, x + 255, 130, "#dfe6ee")
        sheet.write(x + 4, 118, 245, [heading])
        sheet.write(x + 4, 135, 245, lines)
    y = items(
        sheet,
        200,
        bill,
        [
            ("No.", "serial", 26),
            ("Item", "description", 190),
            ("HSN", "hsn", 56),
            ("Qty", "quantity_unit", 62),
            ("Unit Price", "price", 62),
            ("Total", "amount", 80),
        ],
        Look("grid", "#dfe6ee"),
        column_totals(sheet, bill),
    )
    sheet.write(30, y + 10, 280, ["Please quote our PO number on your challan and tax invoice."])
    y = sheet.pairs(
        372,
        y + 10,
        (100, 90),
        [*sums(sheet, bill, None, "{head} {rate}%"), ("*Order Total", f"*{sheet.rupees(bill.total)}")],
        align="right",
    )
    signature(sheet, y + 24, bill.buyer)


TRAIN = Split(
    "train",
    [
        Layout(
            "tally-a",
            tally_classic,
            [METAL, WOOD],
            ["{initials}/26-27/{n}", "{n}", "{n}/2026-27"],
            ["{d}-%b-%y", "{d}-%b-%Y"],
            ("sans", "unicode"),
            other_kinds=("delivery_note", "credit_note"),
            line_discounts=True,
            adjustments=True,
            can_run_long=True,
        ),
        Layout(
            "busy",
            busy,
            [PACKING, CLOTH],
            ["{initials}/{n}/2026-27", "GST-{n}"],
            ["%d-%m-%Y"],
            other_kinds=("credit_note", "debit_note"),
            adjustments=True,
            can_run_long=True,
        ),
        Layout(
            "vyapar",
            vyapar,
            [WOOD, CLOTH],
            ["{n}", "{initials}{n}"],
            ["%d-%m-%Y", "%d/%m/%Y"],
            ("unicode", "sans"),
            other_kinds=("quotation", "credit_note"),
            amounts_include_tax=True,
        ),
        Layout(
            "amazon",
            amazon,
            [SUPPLIES],
            ["IN-{n}", "JPX1-48{n:04}"],
            ["%d.%m.%Y"],
            ("sans", "unicode"),
            ("western",),
            rounds=False,
            marketplace_order="40#-#######-#######",
        ),
        Layout(
            "bill-book",
            bill_book,
            [METAL, CLOTH],
            ["{n}"],
            ["{d}/{m}/%y", "%d.%m.%y", "{d}-{m}-%Y"],
            ("sans", "serif"),
            ("equals", "dash"),
            9,
            (420, 595),
            ("bill_of_supply",),
            one_rate=True,
            has_orders=False,
            on_paper=True,
        ),
        Layout(
            "excel",
            spreadsheet,
            [PACKING, WOOD],
            ["{initials}/2026-27/{n:04}"],
            ["%d/%m/%Y", "%d-%b-%y", "%Y-%m-%d"],
            money_styles=("plain", "indian", "western"),
            size=9,
            other_kinds=("quotation", "debit_note"),
            adjustments=True,
            can_run_long=True,
        ),
    ],
    Layout("order-a", boxed_order, [], [], ["%d/%m/%Y"], has_words=False),
    priced_delivery_note=False,
)
