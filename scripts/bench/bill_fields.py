"""Scores `munshi bills read` on labelled bills, field by field, or turns them into cases for the `bill` task.

LABELS is a JSON Lines file with a line for each document, as bill_pack/generate.py writes. Its files lie beside it.

Usage: bill_fields.py score PATH_TO_MUNSHI LABELS [--show] [-- FLAGS THAT NAME THE MODEL]
       bill_fields.py cases PATH_TO_MUNSHI LABELS SPLIT > cases.jsonl
"""

import json
import statistics
import subprocess
import sys
import time
from collections import Counter
from itertools import groupby, zip_longest
from pathlib import Path

from scripted import Json

FIELDS = ["supplier_gstin", "buyer_gstin", "number", "date", "taxable", "igst", "cgst", "sgst", "total"]
# The finding that each planted fault should bring. A bill that is not hers is found only if her GSTIN is set.
FINDINGS = {"no_number": "missing_particular", "no_buyer_gstin": "missing_particular"}


def by_file(labels: Path) -> list[tuple[Path, list[Json]]]:
    rows = [json.loads(line) for line in labels.read_text().splitlines()]
    return [(labels.parent / name, list(own)) for name, own in groupby(rows, lambda row: str(row["file"]))]


def run(munshi: str, *words: str) -> list[Json]:
    ran = subprocess.run([munshi, "bills", *words, "--json"], stdout=subprocess.PIPE, text=True, check=False)
    documents: list[Json] = json.loads(ran.stdout)
    return documents


def plain(value: str | None) -> str | None:
    """A tax that is printed as zero and one that is not printed are the same."""
    return None if value in (None, "0.00") else str(value).upper()


def score(munshi: str, labels: Path, flags: list[str], shows_misses: bool) -> Json:
    counts: Counter[str] = Counter()
    seconds: dict[str, list[float]] = {"text": [], "scan": []}
    for file, truths in by_file(labels):
        started = time.monotonic()
        documents = run(munshi, "read", str(file), *flags)
        is_scan = file.suffix != ".pdf" or truths[0].get("scanned")
        seconds["scan" if is_scan else "text"].append(time.monotonic() - started)
        counts["documents too many"] += max(len(documents) - len(truths), 0)
        unread: Json = {}
        for truth, read in zip_longest(truths, documents[: len(truths)], fillvalue=unread):
            doubtful, codes = read.get("doubtful", []), [finding["code"] for finding in read.get("findings", [])]
            wrong = [key for key in FIELDS if plain(read.get("fields", {}).get(key)) != plain(truth[key])]
            printed = [key for key in FIELDS if plain(truth[key])]
            counts.update({"documents": 1, "kinds right": read.get("kind") == truth["kind"], "fields": len(FIELDS)})
            counts.update({"right": len(FIELDS) - len(wrong), "wrong and not doubtful": len({*wrong} - {*doubtful})})
            counts.update({"printed fields": len(printed), "printed and right": len({*printed} - {*wrong})})
            if fault := truth.get("fault"):
                counts.update({"faults": 1, "faults found": FINDINGS.get(fault, fault) in codes})
            elif "fault" in truth:
                is_questioned = doubtful or any(it["severity"] in ("check", "blocks_credit") for it in read.get("findings", []))
                counts.update({"sound bills": 1, "sound bills questioned": bool(is_questioned)})
            if shows_misses:
                for key in wrong:
                    print(f"{file.name} {key}: {read.get('fields', {}).get(key)} for {truth[key]}", file=sys.stderr)
    medians = {f"median seconds, {kind}": round(statistics.median(all), 2) for kind, all in seconds.items() if all}
    return {**counts, **medians}


def print_cases(munshi: str, labels: Path, split: str) -> None:
    for file, truths in by_file(labels):
        texts = run(munshi, "text", str(file))
        if len(texts) != len(truths):
            print(f"{file.name} is left out: its {len(truths)} documents were read as {len(texts)}", file=sys.stderr)
            continue
        for number, (truth, text) in enumerate(zip(truths, texts, strict=True), 1):
            expect = {key: truth[key] for key in ["kind", *FIELDS]}
            if truth["fault"] not in (None, "not_hers"):
                expect["findings"] = [FINDINGS.get(truth["fault"], truth["fault"])]
            about = {"id": f"bill-{file.stem}-{number}", "task": "bill", "split": split, "as_of": "2026-12-01"}
            case = about | {"source": "generated", "input": text, "expect": expect}
            print(json.dumps(case, ensure_ascii=False, separators=(",", ":")))


def main(words: list[str]) -> None:
    end = words.index("--") if "--" in words else len(words)
    match words[:end]:
        case ["score", munshi, labels, *options]:
            print(json.dumps(score(munshi, Path(labels), words[end + 1 :], "--show" in options)))
        case ["cases", munshi, labels, split]:
            print_cases(munshi, Path(labels), split)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
