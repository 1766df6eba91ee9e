"""Writes a pack of made-up Indian purchase bills, with the right answers, to test a reader of bills.

Usage: python scripts/bench/bill_pack/generate.py OUT

Needs: pip install reportlab==5.2.0 pypdfium2==5.16.1 Pillow==13.0.0
and the DejaVu fonts, for the rupee sign (Debian's fonts-dejavu-core 2.37). The same versions give the same bytes.

OUT/train, OUT/val and OUT/holdout each get the bills and a labels.jsonl, whose fields labels.py explains. The labels
are computed from the values that were drawn. The layouts are a model's imitations, not copies of real bills.

Each layout belongs to one split, so that a score on the holdout is a score on layouts that the reader has never met.
If you work on the reader, open neither layouts_holdout.py nor OUT/holdout.
"""

import argparse
import io
import json
from collections import Counter
from pathlib import Path
from random import Random

from eway_bill import draw_eway_bill
from labels import check_printed, label
from layout import Split
from layouts_holdout import HOLDOUT
from layouts_train import TRAIN
from layouts_val import VAL
from planning import PlannedFile, plan
from reportlab.pdfgen.canvas import Canvas
from scans import scan
from sheet import Sheet, register_fonts

SEED = "bill-pack-1"


def draw(file: PlannedFile) -> bytes:
    output = io.BytesIO()
    # `invariant` leaves the time of day out of the PDF, which would change its bytes on every run.
    canvas = Canvas(output, invariant=True)
    copies = ["Original for Recipient"] + (["Duplicate for Transporter"] if file.attachment == "copy" else [])
    for bill in file.bills:
        for copy in copies:
            # Seeded afresh, so that a second copy has the same wording as the first.
            chance = Random(f"{SEED}/{file.name}")
            style = file.layout.style(chance)
            sheet = Sheet(canvas, file.layout.page, style, chance, copy if bill.kind == "tax_invoice" else "")
            file.layout.draw(sheet, bill)
            check_printed(sheet, bill, file.layout)
            canvas.showPage()
        if file.attachment == "eway_bill":
            draw_eway_bill(canvas, bill, chance)
    canvas.save()
    return output.getvalue()


def write_split(split: Split, folder: Path) -> None:
    folder.mkdir(parents=True)
    files = plan(split, Random(f"{SEED}/{split.name}"))
    for file in files:
        if file.duplicate_of:
            content = (folder / file.duplicate_of).read_bytes()
        else:
            try:
                content = draw(file)
            except ValueError as error:
                raise SystemExit(f"{file.name}: {error}") from error
            if file.scan:
                content = scan(content, file.scan, Random(f"{SEED}/scan/{file.name}"))
        (folder / file.name).write_bytes(content)
    rows = [label(file, bill) for file in sorted(files, key=lambda file: file.name) for bill in file.bills]
    (folder / "labels.jsonl").write_bytes("".join(json.dumps(row) + "\n" for row in rows).encode())
    kinds = Counter(bill.kind for file in files for bill in file.bills)
    print(f"{split.name}: {len(files)} files;", ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, metavar="OUT")
    out = parser.parse_args().out
    splits = (TRAIN, VAL, HOLDOUT)
    # Files left from an older pack would lie there with no labels.
    if any((out / split.name).exists() for split in splits):
        parser.error(f"{out} already holds a pack: remove it or name another folder")
    register_fonts()
    for split in splits:
        write_split(split, out / split.name)


if __name__ == "__main__":
    main()
