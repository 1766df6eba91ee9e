"""A folder of bills, from her page to a month's books, in headless Chromium and with real OCR. No model is used.

Chromium also makes the bills: a text PDF, a photo that lies on its side, and a scan of a bill that does not add up.

Usage: python bill_folder.py PATH_TO_MUNSHI [FOLDER_FOR_SCREENSHOTS], after `munshi bills install-ocr`
"""

import json

from browser import Owner, visit
from playwright.sync_api import expect
from shop import HEADINGS, Bill, write_month

BILLS = [Bill(0, "KA/101", "03-07-2026", 90), Bill(1, "MA/202", "09-07-2026", 135), Bill(2, "VA/303", "21-07-2026", 250)]


def as_html(bill: Bill, total: int, style: str = "") -> str:
    return f"""<body style="font: 19px sans-serif; margin: 0; background: white">
    <div style="box-sizing: border-box; width: 760px; height: 760px; padding: 50px; {style}">
    <h2>TAX INVOICE</h2><h1>{bill.name}</h1>GSTIN: {bill.gstin}<br>Invoice No: {bill.number}<br>Date: {bill.date}
    <p>Bill to: Asha Crafts<br>GSTIN: 27AAPFU0939F1ZV<br>Place of Supply: Goa</p>
    <table width="100%" style="font: inherit" cellpadding="6"><tr><td>Description<td>HSN<td>Qty<td>Rate<td>Amount
    <tr><td>Clay cups<td>6912<td>20<td>{bill.igst}.00<td>{bill.igst * 20:,}.00
    <tr><td colspan="4">IGST 5%<td>{bill.igst}.00<tr><td colspan="4">Grand Total<td>{total:,}.00</table>
    <p>Authorised Signatory</p></div>"""


def make_bills(owner: Owner) -> None:
    browser, folder = owner.page.context.browser, owner.home / "post"
    assert browser
    paper = browser.new_page(viewport={"width": 760, "height": 760}, device_scale_factor=1.5)
    paper.set_content(as_html(BILLS[0], 1890))
    paper.pdf(path=folder / "text.pdf")
    paper.set_content(as_html(BILLS[1], 2835, "transform: rotate(92deg)"))
    paper.screenshot(path=folder / "photo.jpg")
    paper.set_content(as_html(BILLS[2], 5950))
    paper.screenshot(path=folder / "scan.png")
    (folder / "torn.pdf").write_bytes((folder / "text.pdf").read_bytes()[:300])
    paper.close()


def story(owner: Owner) -> None:
    page = owner.page
    (owner.home / "munshi.toml").write_text("spot_check_percent = 0")
    make_bills(owner)
    page.get_by_label("What is your name?").fill("owner")
    owner.click("Continue")
    owner.click("Bills")
    page.get_by_label("Choose a folder").set_input_files(owner.home / "post")
    owner.click("Read them")
    owner.sees("to go")
    expect(page.get_by_role("button", name="Read them")).to_be_visible(timeout=300_000)
    for text in ["torn.pdf is damaged", "For you to look at (1)", "Clear (2)", "MA/202"]:
        owner.sees(text)
    owner.look("bills")

    owner.click("Approve 2 clear bills")
    owner.click("Undo")
    owner.click("Approve 2 clear bills")
    owner.click("VA/303")
    owner.sees("come to ₹5,250.00, but the total is ₹5,950.00")
    expect(page.get_by_alt_text("Where the total is printed")).to_be_visible()
    owner.look("bill")
    page.locator("input[name=total]").fill("5,250")
    page.keyboard.press("Enter")
    owner.sees("Needs a look")
    owner.click("Approve this bill")
    owner.click("July 2026")
    owner.look("bills-of-a-month")

    owner.click("Months")
    page.get_by_label("Your GSTR-2B").set_input_files(write_month(owner.home, "07", BILLS, [], HEADINGS)[0])
    owner.click("Work out the credit")
    owner.sees("₹475.00")
    assert json.loads(owner.run("eval", "--task", "bill", "--json"))["total"] == 1
    owner.click("Close Munshi")


if __name__ == "__main__":
    visit([story])
