"""The yardstick for `munshi reconcile`: join on exact GSTIN and number, and add up the tax.

Usage: plain_join.py GSTR2B_JSON BOOKS_CSV
"""

import csv
import json
import sys


def main(statement_path: str, books_path: str) -> None:
    with open(statement_path, encoding="utf-8") as file:
        suppliers = json.load(file)["data"]["docdata"]["b2b"]
    portal = {(supplier["ctin"], invoice["inum"]): invoice for supplier in suppliers for invoice in supplier["inv"]}
    totals = {"igst": 0.0, "cgst": 0.0, "sgst": 0.0}
    matched = 0
    with open(books_path, encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            invoice = portal.get((row["GSTIN"], row["Invoice Number"]))
            if invoice is not None:
                matched += 1
                for head in totals:
                    totals[head] += min(invoice[head], float(row[head.upper()]))
    print(matched, totals)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
