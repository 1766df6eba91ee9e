"""Plants one fault in a sound invoice. Everything else still agrees, so that only one check should object."""

from dataclasses import replace
from random import Random

from bills import Bill
from businesses import GSTIN_ALPHABET, make_party

FAULTS = ["words", "gstin_check", "total", "rate", "tax_head", "no_number", "no_buyer_gstin", "not_hers"]


def plant(fault: str, bill: Bill, chance: Random) -> None:
    bill.fault = fault
    match fault:
        case "gstin_check":
            gstin = bill.supplier.gstin or ""
            wrong = chance.choice(GSTIN_ALPHABET.replace(gstin[-1], ""))
            bill.supplier = replace(bill.supplier, gstin=gstin[:-1] + wrong)
        case "total":
            bill.total_error = chance.choice([90, 100, 450, 1000])
        case "rate":
            bill.rate_error = chance.choice([2, 4, 7])
        case "tax_head":
            bill.heads = ("CGST", "SGST") if bill.heads == ("IGST",) else ("IGST",)
        case "words":
            bill.words_error = chance.choice([100, 900, 2000])
        case "no_number":
            bill.number = None
        case "no_buyer_gstin":
            bill.buyer = replace(bill.buyer, gstin=None)
        case "not_hers":
            # In her own state, or the tax heads would be wrong as well.
            bill.buyer = make_party(chance, chance.choice(["Kalakunj Handlooms", "Kalanidhi Decor"]), local=True)
        case _:
            raise ValueError(f"unknown fault {fault}")
