"""Closing a month on her page, in headless Chromium: a letter, IMS, the lock, and a bargain. No model is used.

Usage: python month_end.py PATH_TO_MUNSHI [FOLDER_FOR_SCREENSHOTS]
"""

import json

from browser import LATE, Owner, visit
from playwright.sync_api import expect
from shop import HEADINGS, clear_bills, write_month

BILLS = clear_bills("07", 12)
SALES = "Date,Customer,Taxable Value,IGST,CGST,SGST\n05-07-2026,A,90000,,2250,2250\n09-07-2026,B,40000,2000,,\n"


def open_checklist(owner: Owner) -> None:
    owner.click("Months")
    owner.click("Close the month")


def letter(owner: Owner) -> None:
    (owner.home / "munshi.toml").write_text("spot_check_percent = 0")
    owner.page.get_by_label("What is your name?").fill("owner")
    owner.click("Continue")
    owner.choose(write_month(owner.home, "07", BILLS, [*BILLS, LATE], HEADINGS))
    owner.click("as my claim")
    open_checklist(owner)
    owner.sees("The worksheet is incomplete")
    owner.click("Suppliers chased")
    owner.sees("Bill MB/88")
    expect(owner.page.get_by_role("link", name="Open in WhatsApp")).to_have_count(0)
    owner.look("draft")
    owner.click("Approve this letter")
    expect(owner.page.get_by_role("link", name="Open in WhatsApp").first).to_be_visible()
    owner.click("I have sent it")
    owner.look("suppliers")


def ims(owner: Owner) -> None:
    records = [
        {"stin": it.gstin, "inum": it.number, "idt": it.date, "val": it.igst * 21, "iamt": it.igst, "action": "N"}
        for it in [*BILLS[:2], LATE._replace(supplier=4, number="X/1", igst=70)]
    ]
    (download := owner.home / "ims.json").write_text(json.dumps({"b2b": records}))
    open_checklist(owner)
    owner.click("Act on IMS")
    owner.page.get_by_label("Your latest download").set_input_files(download)
    owner.click("Propose the actions")
    owner.sees("It is not in your books")
    owner.look("ims")
    owner.click("Approve these actions")
    owner.sees("not tried on the portal")


def lock(owner: Owner) -> None:
    page = owner.page
    (register := owner.home / "sales.csv").write_text(SALES)
    open_checklist(owner)
    page.get_by_label("Your sales register").set_input_files(register)
    owner.click("Use this register")
    owner.click("Use this balance")
    owner.look("checklist")
    owner.click("Lock July 2026")
    owner.sees(f"The cash to pay is ₹{6500 - sum(bill.igst for bill in BILLS):,}.00")
    with page.expect_download() as workbook:
        owner.click("The workbook")
    assert workbook.value.suggested_filename == "close-2026-07.xlsx"
    owner.look("locked")


def bargain(owner: Owner) -> None:
    page = owner.page
    owner.click("Suppliers")
    owner.click("Bargain over a quote")
    page.locator("input[name=product]").fill("brass diya")
    page.get_by_label("Your floor").fill("100")
    owner.click("Start")
    page.get_by_label("Supplier", exact=True).fill("Kalpa Arts")
    page.get_by_label("Paste their quote").fill("120 each plus GST")
    owner.click("Read the quote")
    page.locator("details[open] input[name=price]").fill("120")
    owner.click("GST is extra")
    owner.sees("Could you do ₹108.00")
    owner.look("bargain")
    page.get_by_label("Your offer for one piece").fill("101")
    owner.click("Approve this offer")
    owner.sees("at least ₹108.00")
    owner.click("Close Munshi")


if __name__ == "__main__":
    visit([letter, ims, lock, bargain])
