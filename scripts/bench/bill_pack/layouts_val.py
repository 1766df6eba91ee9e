"""The layouts of the validation split."""

from datetime import timedelta

from bills import ZERO, Bill
from goods import CLOTH, METAL, PACKING, SUPPLIES, TRANSPORT, WOOD
from layout import Layout, Split
from phrases import account, bank_lines, cited, names, notice, party_lines, run_together, signature, sums
from sheet import Sheet
from spelling import in_words, total_in_words
from tables import Look, item_rows, items, per_head, table, tax_summary
from tally import label_grid, stacked_boxes, tally_items, tally_party


def tally_e_invoice(sheet: Sheet, bill: Bill) -> None:
    """The portal's acknowledgement comes first, and the e-way bill's number squeezes the invoice's into two lines."""
    title, noun = names(sheet, bill)
    sheet.text(260, 22, f"*{title}", 13, "centre")
    sheet.text(330, 26, f"({sheet.copy.upper()})" if sheet.copy else "", 7)
    sheet.text(530, 18, "*e-Invoice", align="centre")
    sheet.qr_code(497, 30, 66)
    sheet.pairs(
        30,
        50,
        (56, 190),
        [
            ("IRN", f"*{bill.irn[:32]}-\n{bill.irn[32:]}"),
            ("Ack No.", f"*1726{bill.eway_number[:0:-1]}"),
            ("Ack Date", f"*{sheet.date(bill.day + timedelta(days=sheet.pick(0, 1, 2)))}"),
        ],
        colon=True,
    )
    left = stacked_boxes(
        sheet,
        30,
        104,
        290,
        [
            [*tally_party(bill.supplier), f"Contact : {bill.supplier.phone}"],
            [sheet.pick("Buyer (Bill to)", "Buyer"), *tally_party(bill.buyer), "Place of Supply : Rajasthan"],
        ],
    )
    references = cited(sheet, bill, ("Buyer's Order No.", "Dated"), ("Original Invoice No.", "Dated"))
    right = label_grid(
        sheet,
        290,
        104,
        (78, 82, 115),
        [[(f"{noun} No.", bill.number), ("e-Way Bill No.", bill.eway_number), ("Dated", sheet.date(bill.day))]],
    )
    right = label_grid(
        sheet,
        290,
        right,
        (160, 115),
        [
            [("Reference No. & Date.", ""), ("Other References", "")],
            references or [("Buyer's Order No.", ""), ("Dated", "")],
            [("Dispatched through", bill.transporter.name), ("Transporter GSTIN", bill.transporter.gstin)],
            [("Bill of Lading/LR-RR No.", f"8126 dt. {sheet.date(bill.day)}"), ("Motor Vehicle No.", "RJ14GH2290")],
        ],
    )
    y = max(left, right)
    sheet.box(30, 104, 565, y)
    sheet.rule(290, 104, 290, y)
    top = tally_items(
        sheet,
        y,
        bill,
        [
            ("Sl No.", "serial", 24),
            ("Description of Goods and Services", "description", 185),
            ("HSN/SAC", "hsn", 54),
            ("GST Rate", "rate", 32),
            ("Quantity", "quantity_unit", 62),
            ("Rate", "price", 54),
            ("per", "unit", 28),
            ("Amount", "amount", 90),
        ],
        sheet.pick("{head} OUTPUT", "{head} Payable {rate}%"),
        470,
    )
    y = sheet.write(33, top + 3, 525, ["Amount Chargeable (in words)", total_in_words(bill, "*Indian Rupees {} Only")])
    long_names = {"CGST": "Central Tax", "SGST": "State Tax", "IGST": "Integrated Tax"}
    heads = [
        (f"{long_names[key[-4:]]} {word}", key, share)
        for word, key, share in per_head(bill, ("Rate", "head_rate", 54), ("Amount", "head_tax", 60))
    ]
    y = tax_summary(
        sheet,
        y + 3,
        bill,
        [("HSN/SAC", "hsn", 80), ("Taxable Value", "amount", 66), *heads, ("Total Tax Amount", "tax", 60)],
        Look("columns", padding=2),
        totals=True,
    )
    y = sheet.write(33, y + 4, 525, [in_words(bill.tax, "Tax Amount (in words) : Indian Rupees {} Only"), notice(bill)])
    sheet.write(33, y + 4, 260, ["Company's Bank Details", *bank_lines(bill)])
    y = signature(sheet, y + 4, bill.supplier) + 4
    sheet.box(30, top, 565, y)
    sheet.text(297, y + 5, f"SUBJECT TO {bill.supplier.city.upper()} JURISDICTION", align="centre")


def marg(sheet: Sheet, bill: Bill) -> None:
    """A wide page with many narrow columns, and a table of tax classes beside the totals."""
    title, noun = names(sheet, bill)
    sheet.text(34, 34, f"*{bill.supplier.name}", 12)
    sheet.write(
        34, 52, 270, [*bill.supplier.address, f"Phone : {bill.supplier.phone}", f"GSTIN : {bill.supplier.gstin}"]
    )
    sheet.text(430, 34, f"*{'GST INVOICE' if bill.kind == 'tax_invoice' else title.upper()}", 14, "centre")
    sheet.text(430, 52, "CREDIT" if bill.kind == "tax_invoice" else "", align="centre")
    y = max(
        125,
        sheet.pairs(
            330,
            66,
            (90, 115),
            [
                (f"{noun} No.", bill.number or ""),
                ("Date", sheet.date(bill.day)),
                ("Due Date", sheet.date(bill.due)),
                *cited(sheet, bill, ("Order No.", "Order Date"), ("Ref. Inv.", "Ref. Date")),
            ],
            colon=True,
        )
        + 3,
    )
    sheet.write(548, 34, 260, ["Party Name :", *party_lines(bill.buyer, "GST : ", "M/s "), f"PH. {bill.buyer.phone}"])
    for right in (324, 542, 812):
        sheet.box(30, 30, right, y)
    top = items(
        sheet,
        y,
        bill,
        [
            ("Sn.", "serial", 24),
            ("Qty.", "quantity", 42),
            ("Pack", "unit", 36),
            ("Product", "description", 190),
            ("HSN", "hsn", 58),
            ("Rate", "price", 58),
            ("Dis", "discount_percent", 36),
            *per_head(bill, ("{}", "head_rate", 36), ("Value", "head_tax", 56)),
            ("Amount", "amount", 72),
        ],
        Look("columns", "#e4e4e4", padding=2, down_to=340),
    )
    by_rate = {rate: (value, tax) for _, rate, value, tax in bill.groups()}
    classes = [["*CLASS", "*TOTAL", *(f"*{head}" for head in bill.heads), "*TOTAL GST"]]
    for rate in (5, 18, 40):
        value, tax = by_rate.get(rate, (ZERO, ZERO))
        amounts = [value, *[tax] * len(bill.heads), tax * len(bill.heads)]
        classes.append([f"GST {rate}.00", *map(sheet.money, amounts)])
    for down, row in enumerate(classes):
        for across, text in enumerate(row):
            sheet.text(95 + across * 90, top + 6 + down * 13, text, align="right")
    sheet.write(
        34,
        top + 68,
        520,
        [
            total_in_words(bill, "Rs. {} only"),
            "",
            "*Terms & Conditions",
            notice(bill) or "Bills not paid by due date will attract 24% interest.",
            "  ".join(bank_lines(bill)),
        ],
    )
    sheet.pairs(
        610,
        top + 6,
        (110, 88),
        [
            *sums(sheet, bill, "SUB TOTAL", "{head} PAYBLE", round_off="Roundoff"),
            ("*GRAND TOTAL", f"*{sheet.money(bill.total)}"),
        ],
        align="right",
        gap=3,
    )
    sheet.box(30, top, 604, top + 160)
    sheet.box(604, top, 812, top + 160)
    sheet.write(608, top + 108, 200, [f"For {bill.supplier.name}", "", "Authorised signatory"], align="right")


def zoho(sheet: Sheet, bill: Bill) -> None:
    title, noun = names(sheet, bill)
    sheet.write(40, 44, 260, [*party_lines(bill.supplier, "GSTIN "), "India"])
    sheet.text(555, 40, title.upper(), 21, "right")
    sheet.text(555, 68, f"*{sheet.pick('', noun)}# {bill.number}" if bill.number else "", align="right")
    paid = account(sheet, bill, "Payment Made (-)", "*Balance Due")
    if paid:
        sheet.write(405, 90, 150, ["Balance Due", f"*{paid[-1][1]}"], 10, "right")
    sheet.text(555, 22, sheet.copy.upper(), 7, "right")
    y = max(
        sheet.write(
            40,
            140,
            250,
            [
                "Deliver To" if bill.kind == "delivery_note" else "Bill To",
                *party_lines(bill.buyer, "GSTIN "),
                "",
                "Place Of Supply: Rajasthan (08)",
            ],
        ),
        sheet.pairs(
            345,
            140,
            (115, 95),
            [
                (f"{noun} Date :", sheet.date(bill.day)),
                ("Terms :", "Net 15" if bill.due else None),
                ("Due Date :", sheet.date(bill.due)),
                *cited(sheet, bill, ("P.O.# :", "P.O. Date :"), ("Invoice# :", "Invoice Date :")),
            ],
            align="right",
            gap=5,
        ),
    )
    y = items(
        sheet,
        y + 12,
        bill,
        [
            ("#", "serial", 22),
            ("Item & Description", "description", 165),
            ("HSN/SAC", "hsn", 58),
            ("Qty", "quantity_2dp", 44),
            ("Rate", "price", 56),
            *per_head(bill, ("{}", "head_both", 56)),
            ("Amount", "amount", 72),
        ],
        Look("rows", "#3c3d3a", "#ffffff", 3, 40, reserve=240),
    )
    sheet.write(40, y + 14, 250, ["Notes", notice(bill) or "Thanks for your business.", "", *bank_lines(bill)])
    rows = sums(sheet, bill, "Sub Total", "{head}{rate} ({rate}%)", round_off="Rounding")
    y = sheet.pairs(
        340, y + 12, (115, 97), [*rows, ("*Total", f"*{sheet.rupees(bill.total)}"), *paid], align="right", gap=6
    )
    y = sheet.pairs(300, y + 6, (80, 172), [("Total In Words:", total_in_words(bill, "*Indian Rupee {} Only"))])
    sheet.text(40, y + 30, "Authorized Signature ______________________")


def till_receipt(sheet: Sheet, bill: Bill) -> None:
    def dashes(y: float) -> float:
        return sheet.write(10, y, 206, ["-" * 42])

    title, _ = names(sheet, bill)
    y = sheet.write(10, 16, 206, [f"*{bill.supplier.name}"], 10, "centre")
    y = sheet.write(
        10, y, 206, [*bill.supplier.address, f"GSTIN:{bill.supplier.gstin}", f"*{title.upper()}"], align="centre"
    )
    y = sheet.write(
        10,
        dashes(y),
        206,
        run_together(
            [
                (sheet.pick("Bill No", "Rcpt#", "Memo No"), bill.number),
                (sheet.pick("Dt", "Date"), f"{sheet.date(bill.day)} {sheet.chance.randint(10, 19)}:42"),
                ("Counter", "02  Cashier:RAVI"),
                ("Cust", bill.buyer.name),
                ("Cust GSTIN", bill.buyer.gstin),
            ],
            ":",
        ),
    )
    y = dashes(y)
    headings = {"description": "Item", "hsn": "HSN", "quantity": "Qty", "price": "Rate", "amount": "Amt"}
    for row in [headings, *item_rows(sheet, bill)]:
        y = sheet.write(10, y, 206, [row["description"]])
        sheet.text(18, y, row["hsn"])
        for x, key in ((100, "quantity"), (156, "price"), (214, "amount")):
            sheet.text(x, y, row[key], align="right")
        y = dashes(y + 11) if row is headings else y + 12
    y = sheet.pairs(
        10,
        dashes(y),
        (124, 80),
        [
            *sums(sheet, bill, sheet.pick("Gross Amt", None), "{head} @{rate}%", round_off="R.Off"),
            (sheet.pick("*NET AMOUNT", "*TOTAL"), f"*{sheet.money(bill.total)}"),
        ],
        align="right",
    )
    tendered = (bill.total // 500 + 1) * 500
    y = sheet.pairs(
        10,
        dashes(y),
        (124, 80),
        [("Cash Tendered", sheet.money(tendered)), ("Change", sheet.money(tendered - bill.total))],
        align="right",
    )
    sheet.write(
        10, dashes(y), 206, [f"Items: {len(bill.lines)}", notice(bill), "THANK YOU. VISIT AGAIN"], align="centre"
    )


def freight_bill(sheet: Sheet, bill: Bill) -> None:
    """Every row has a consignment note's number and date, which are not the bill's."""
    supplier = bill.supplier
    sheet.text(297, 26, f"Subject to {supplier.city} Jurisdiction", 7, "centre")
    sheet.text(297, 40, f"*{supplier.name}", 21, "centre")
    sheet.write(
        30, 68, 535, ["FLEET OWNERS & TRANSPORT CONTRACTORS", f"H.O.: {', '.join(supplier.address)}"], align="centre"
    )
    sheet.box(30, 98, 565, 116, "#e6e6e6")
    sheet.text(297, 102, sheet.pick("*FREIGHT BILL / TAX INVOICE", "*TAX INVOICE (TRANSPORTATION)"), 11, "centre")
    sheet.write(34, 126, 300, ["Billing Party :", *party_lines(bill.buyer, "Party GST No. ", "M/s. ")])
    sheet.pairs(
        370,
        126,
        (80, 110),
        [
            (sheet.pick("Bill No.", "Freight Bill No."), bill.number or ""),
            ("Bill Date", sheet.date(bill.day)),
            ("Pay by", sheet.date(bill.due)),
            ("Branch", supplier.city),
        ],
        colon=True,
    )
    rows = [
        row
        | {
            "text:note": str(sheet.chance.randint(20000, 89999)),
            "text:date": sheet.date(bill.day - timedelta(days=sheet.chance.randint(1, 9))) or "",
            "text:lorry": f"RJ14GD{sheet.chance.randint(1000, 9999)}",
        }
        for row in item_rows(sheet, bill)
    ]
    y = table(
        sheet,
        198,
        [
            ("L.R. No.", "text:note", 40),
            ("L.R. Date", "text:date", 62),
            ("Lorry No.", "text:lorry", 70),
            ("Particulars", "description", 150),
            ("SAC", "hsn", 44),
            ("Trips", "quantity", 34),
            ("Rate", "price", 62),
            ("Freight", "amount", 72),
        ],
        rows,
        Look("columns", down_to=370),
    )
    sheet.write(
        34,
        y + 8,
        290,
        [
            total_in_words(bill, "Rupees: {} Only"),
            "",
            "GST payable by: Transporter (forward charge)",
            f"PAN: {supplier.pan}",
            f"*Our GSTIN: {supplier.gstin}",
            *bank_lines(bill),
        ],
    )
    y = sheet.pairs(
        362,
        y + 8,
        (115, 85),
        [
            *sums(sheet, bill, "Total Freight", "{head} {rate} %"),
            ("*Bill Amount", f"*{sheet.money(bill.total)}"),
            *account(sheet, bill, "Less Advance", "Balance to Pay"),
        ],
        align="right",
        gap=4,
    )
    signature(sheet, y + 24, supplier, "Booking Clerk")


def letter(sheet: Sheet, bill: Bill) -> None:
    """Typed in a word processor as a letter, with the supplier's GSTIN at the foot of the letterhead."""
    title, noun = names(sheet, bill, sheet.pick("Bill", "Invoice"))
    sheet.ink = sheet.pick("#7a1f1f", "#1f3864")
    sheet.text(535, 44, f"*{bill.supplier.name}", 19, "right")
    sheet.ink = "#000000"
    sheet.rule(60, 72, 535)
    sheet.text(60, 86, f"{sheet.pick(f'{noun} No.', 'Ref. No.')} {bill.number}" if bill.number else "")
    sheet.text(535, 86, f"{sheet.pick('Date:', 'Dated')} {sheet.date(bill.day)}", align="right")
    sheet.text(535, 102, sheet.copy, 8, "right")
    y = sheet.write(60, 116, 300, ["To,", *party_lines(bill.buyer, "GST No. ", "M/s ")])
    sheet.text(297, y + 12, f"*{title.upper()}", 13, "centre")
    opening = "The particulars of the goods are given below"
    for noun, reference in (("your order no.", bill.order), ("our invoice no.", bill.original)):
        if reference:
            opening += f", with reference to {noun} {reference.number} dated {sheet.date(reference.day)}"
    y = sheet.write(60, y + 38, 475, ["Dear Madam,", opening + "."])
    y = items(
        sheet,
        y + 8,
        bill,
        [
            ("S. No.", "serial", 30),
            ("Particulars", "description", 180),
            ("HSN", "hsn", 62),
            ("Quantity", "quantity_unit", 68),
            ("Rate (Rs.)", "price", 62),
            ("Amount (Rs.)", "amount", 82),
        ],
        Look("grid", margin=60, padding=2, reserve=260),
    )
    y = sheet.pairs(
        300,
        y + 8,
        (147, 85),
        [
            *sums(
                sheet,
                bill,
                "Total",
                "{head} at {rate}%",
                discount="Less special discount",
                freight="Packing and cartage",
            ),
            (sheet.pick("*Amount payable", "*Gross Total"), f"*{sheet.money(bill.total)}"),
        ],
        align="right",
        gap=2,
    )
    sheet.write(
        60,
        y + 10,
        475,
        [
            total_in_words(bill, "(Rupees {} only)"),
            "",
            notice(bill) or f"Kindly remit by {sheet.date(bill.due)} to A/c {bill.bank_account}.",
            "",
            "Yours faithfully,",
            f"for {bill.supplier.name}",
            "",
            "Partner",
        ],
    )
    sheet.rule(60, 792, 535)
    sheet.write(60, 797, 475, [", ".join(bill.supplier.address), f"GST Regn. No. {bill.supplier.gstin}"], 8, "centre")


def letter_order(sheet: Sheet, bill: Bill) -> None:
    sheet.text(297, 40, f"*{bill.buyer.name}", 20, "centre")
    sheet.write(60, 66, 475, [", ".join(bill.buyer.address), f"GSTIN {bill.buyer.gstin}"], align="centre")
    sheet.rule(60, 98, 535)
    sheet.text(297, 110, "*Purchase Order", 13, "centre")
    sheet.text(60, 136, f"Order No. {bill.number}")
    sheet.text(535, 136, f"Date: {sheet.date(bill.day)}", align="right")
    y = sheet.write(
        60,
        160,
        475,
        [
            "To,",
            *party_lines(bill.supplier, "GSTIN ", "M/s "),
            "",
            "Please supply the following goods within ten days.",
        ],
    )
    y = items(
        sheet,
        y + 8,
        bill,
        [
            ("Description", "description", 190),
            ("HSN", "hsn", 60),
            ("Ordered Qty", "quantity_unit", 74),
            ("Rate", "price", 60),
            ("Value", "amount", 80),
        ],
        Look("rows", margin=60),
    )
    y = sheet.pairs(
        332,
        y + 8,
        (110, 90),
        [*sums(sheet, bill, "Basic value", "{head}"), ("*Total order value", f"*{sheet.money(bill.total)}")],
        align="right",
    )
    signature(sheet, y + 30, bill.buyer)


VAL = Split(
    "val",
    [
        Layout(
            "tally-b",
            tally_e_invoice,
            [CLOTH, METAL],
            ["{initials}/2026-27/{n:04}"],
            ["{d}-%b-%y"],
            ("sans", "unicode"),
            other_kinds=("credit_note", "debit_note"),
            adjustments=True,
            can_run_long=True,
        ),
        Layout(
            "marg",
            marg,
            [SUPPLIES, PACKING],
            ["A{n:06}", "T-{n:05}"],
            ["%d/%m/%Y", "%d-%m-%Y"],
            ("sans", "mono"),
            ("plain",),
            page=(842, 595),
            other_kinds=("credit_note",),
            line_discounts=True,
        ),
        Layout(
            "zoho",
            zoho,
            [WOOD, PACKING],
            ["INV-{n:06}", "{initials}-2627-{n}"],
            ["%d/%m/%Y", "%d %b %Y"],
            ("unicode", "sans"),
            other_kinds=("delivery_note", "quotation", "credit_note"),
            can_run_long=True,
        ),
        Layout(
            "till",
            till_receipt,
            [SUPPLIES],
            ["C2/{n:05}", "26{n:05}"],
            ["%d/%m/%y", "%d-%b-%Y"],
            ("mono",),
            ("plain",),
            8,
            (226, 500),
            has_words=False,
            has_orders=False,
            on_paper=True,
        ),
        Layout(
            "transporter",
            freight_bill,
            [TRANSPORT],
            ["FB/{n}/26-27", "JPR-{n:04}"],
            ["%d.%m.%Y", "%d/%m/%y"],
            money_styles=("dash", "indian", "equals"),
            has_orders=False,
        ),
        Layout(
            "word",
            letter,
            [METAL, WOOD],
            ["{initials}/{n}/26-27", "{n:03}"],
            ["{dth} %B %Y", "%B {d}, %Y", "%d.%m.%Y"],
            ("serif", "sans"),
            ("dash", "indian"),
            9.5,
            other_kinds=("bill_of_supply", "quotation", "debit_note"),
            adjustments=True,
            can_run_long=True,
        ),
    ],
    Layout("order-b", letter_order, [], [], ["{d} %B %Y"], size=9.5, has_words=False),
    priced_delivery_note=True,
)
