"""Decides which files a split holds. Hard cases come by quota, so that no seed can leave one out."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from random import Random

from bills import ZERO, Bill, Reference
from faults import FAULTS, plant
from layout import Layout, Split
from scans import Scan
from suppliers import Supplier, make_bill, make_supplier

INVOICES_PER_LAYOUT = 5
SCANS: list[Scan] = ["photo", "scanner_pdf", "photo", "scanner_jpeg", "scanner_pdf", "photo", "turned", "scanner_pdf"]


@dataclass(eq=False)
class PlannedFile:
    layout: Layout
    bills: list[Bill]
    name: str = ""
    scan: Scan | None = None
    # What follows the bill: "copy" or "eway_bill".
    attachment: str | None = None
    duplicate_of: str | None = None


def order_delivery_and_bill(chance: Random, split: Split, supplier: Supplier) -> list[PlannedFile]:
    """The bill charges for all that was ordered, but less of one item was delivered."""
    bill = make_bill(chance, supplier, plain=True)
    bill.lines = [replace(line, discount_percent=0) for line in bill.lines]
    bill.order = Reference(f"KH/PO/26-27/{chance.randint(11, 99):03}", bill.day - timedelta(days=9))
    order = replace(bill, kind="purchase_order", number=bill.order.number, day=bill.order.day, order=None)
    delivered, short = list(bill.lines), chance.randrange(len(bill.lines))
    delivered[short] = replace(delivered[short], quantity=Decimal(int(delivered[short].quantity * 4 / 5)))
    day = bill.day - timedelta(days=1)
    delivery = replace(
        bill,
        kind="delivery_note",
        number=supplier.number("delivery_note", day),
        day=day,
        lines=delivered,
        priced=split.priced_delivery_note,
    )
    return [
        PlannedFile(split.purchase_order, [order]),
        PlannedFile(supplier.layout, [delivery]),
        PlannedFile(supplier.layout, [bill]),
    ]


def note_against(chance: Random, kind: str, supplier: Supplier, invoice: Bill) -> PlannedFile:
    """A credit note takes back part of one item, and a debit note raises its price."""
    line = chance.choice(invoice.lines)
    if kind == "credit_note":
        line = replace(line, quantity=Decimal(max(1, int(line.quantity / 4))))
    else:
        line = replace(line, price=Decimal(max(1, int(line.price / 10))))
    day = invoice.day + timedelta(days=chance.randint(3, 15))
    note = replace(
        invoice,
        kind=kind,
        number=supplier.number(kind, day),
        day=day,
        lines=[line],
        discount=ZERO,
        freight=ZERO,
        order=None,
        original=Reference(invoice.number or "", invoice.day),
    )
    return PlannedFile(supplier.layout, [note])


def choose_scans(chance: Random, invoices: list[PlannedFile], others: list[PlannedFile]) -> None:
    on_paper = chance.sample([file for file in invoices if file.layout.on_paper], 3)
    rest = chance.sample([file for file in invoices if not file.layout.on_paper and not file.attachment], 4)
    for file, scan in zip(on_paper + rest + [chance.choice(others)], SCANS, strict=True):
        file.scan = scan


def name_files(chance: Random, files: list[PlannedFile]) -> None:
    # Shuffled, so that a file's number does not give away what is special about it.
    chance.shuffle(files)
    counts: Counter[str] = Counter()
    for file in files:
        counts[file.layout.name] += 1
        extension = "pdf" if file.scan in (None, "scanner_pdf") else "jpg"
        file.name = f"{file.layout.name}-{counts[file.layout.name]:02}.{extension}"


def plan(split: Split, chance: Random) -> list[PlannedFile]:
    suppliers: list[Supplier] = []
    for layout in split.layouts:
        for local in (True, False):
            suppliers.append(make_supplier(chance, layout, local, suppliers))

    def supplier_of(kind: str) -> Supplier:
        return chance.choice([supplier for supplier in suppliers if kind in supplier.layout.other_kinds])

    invoices = []
    for layout in split.layouts:
        own = [supplier for supplier in suppliers if supplier.layout is layout]
        invoices += [PlannedFile(layout, [make_bill(chance, own[count % 2])]) for count in range(INVOICES_PER_LAYOUT)]
    unspoilt = chance.sample(invoices, len(invoices))
    for fault in FAULTS:
        file = next(file for file in unspoilt if file.layout.has_words or fault != "words")
        unspoilt.remove(file)
        plant(fault, file.bills[0], chance)

    others = order_delivery_and_bill(chance, split, supplier_of("delivery_note"))
    for kind in ("credit_note", "credit_note", "debit_note"):
        file = next(file for file in unspoilt if kind in file.layout.other_kinds)
        unspoilt.remove(file)
        issuer = next(supplier for supplier in suppliers if supplier.party == file.bills[0].supplier)
        others.append(note_against(chance, kind, issuer, file.bills[0]))
    quoting = supplier_of("quotation")
    # A supplier under the composition scheme charges no tax, so it cannot be one of those who do.
    composition = make_supplier(chance, supplier_of("bill_of_supply").layout, True, suppliers)
    for supplier, kind in ((quoting, "quotation"), (composition, "bill_of_supply")):
        others.append(PlannedFile(supplier.layout, [make_bill(chance, supplier, kind)]))

    shipped = [file for file in unspoilt if file.layout.can_run_long]
    # An e-way bill is needed only for dear consignments.
    shipped.sort(key=lambda file: -file.bills[0].total)
    for file, attachment in zip(shipped, ("eway_bill", "copy", "copy")):
        file.attachment = attachment
    choose_scans(chance, invoices, others)

    twice, *long = chance.sample([supplier for supplier in suppliers if supplier.layout.can_run_long], 3)
    files = invoices + others + [PlannedFile(twice.layout, [make_bill(chance, twice), make_bill(chance, twice)])]
    files += [PlannedFile(supplier.layout, [make_bill(chance, supplier, long=True)]) for supplier in long]
    name_files(chance, files)
    original = chance.choice([file for file in unspoilt if not file.scan])
    serial = 1 + sum(file.layout is original.layout for file in files)
    return [*files, replace(original, name=f"{original.layout.name}-{serial:02}.pdf", duplicate_of=original.name)]
