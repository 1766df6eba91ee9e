"""The owner's three months, and a change of prompt, in headless Chromium. No model is used.

Usage: python browser.py PATH_TO_MUNSHI [FOLDER_FOR_SCREENSHOTS]
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright
from shop import HEADINGS, Bill, clear_bills, write_month

# Stands in for an agent: it knows a word once the prompt holds it.
AGENT = """import json, sys
for line in sys.stdin:
    case = json.loads(line)
    knows = case["input"].split()[0] in case["prompt"]
    print(json.dumps({"id": case["id"], "answer": "yes" if knows else "no"}), flush=True)
"""
LATE = Bill(21, "MB/88", "29-07-2026", 1375)


class Owner:
    def __init__(self, munshi: str, home: Path, page: Page, shots: Path | None) -> None:
        self.munshi, self.home, self.page, self.shots, self.clicks = munshi, home, page, shots, 0

    def run(self, *words: str) -> str:
        command = [self.munshi, *words, "--model", "none"]
        return subprocess.run(command, cwd=self.home, check=True, capture_output=True, text=True).stdout

    def click(self, name: str) -> None:
        self.clicks += 1
        buttons, links = self.page.get_by_role("button", name=name), self.page.get_by_role("link", name=name)
        buttons.or_(links).first.click()
        self.page.wait_for_load_state()

    def sees(self, text: str) -> None:
        expect(self.page.locator("main")).to_contain_text(text)

    def look(self, name: str) -> None:
        """No page may scroll sideways on a phone, cut an amount off, or hold a control with no label."""
        for width, suffix in [(360, "-phone"), (1100, "")]:
            self.page.set_viewport_size({"width": width, "height": 800})
            assert self.page.evaluate("document.documentElement.scrollWidth") <= width, name
            cut_off = f"es => es.filter(e => e.getBoundingClientRect().right > {width}).map(e => e.innerText)"
            assert name == "compare" or self.page.eval_on_selector_all("td.figure", cut_off) == [], name
            if self.shots:
                self.page.screenshot(path=self.shots / f"{name}{suffix}.png", full_page=True)
        unlabelled = "es => es.filter(e => !e.labels.length && !e.ariaLabel).length"
        assert self.page.eval_on_selector_all("input:not([type=hidden]), select", unlabelled) == 0, name

    def choose(self, files: list[Path]) -> None:
        for label, file in zip(["Your GSTR-2B", "Your purchase register"], files, strict=True):
            self.clicks += 1
            self.page.get_by_label(label).set_input_files(file)
        self.click("Work out the credit")


def july(owner: Owner) -> None:
    page, clear = owner.page, clear_bills("07", 497)
    vendor, lookalike = Bill(22, "VB/2210", "05-07-2026", 2160), Bill(3, "PA/431", "09-07-2026", 4288)
    books = [*clear, vendor._replace(has_gstin=False), lookalike._replace(number="V-17"), LATE]
    owner.look("first")
    page.get_by_label("What is your name?").fill("owner")
    owner.click("Continue")
    owner.choose(write_month(owner.home, "07", [*clear, vendor, lookalike], books, HEADINGS))
    owner.sees("Doubtful pairs (2)")
    owner.look("month")

    clicks = owner.clicks
    owner.click("Same document")
    owner.sees("Doubtful pairs (1)")
    page.get_by_text("No, or something else").click()
    page.get_by_label("If something is wrong").first.fill("Two separate orders")
    page.keyboard.press("Enter")
    page.wait_for_timeout(300)
    owner.sees("Doubtful pairs (1)")
    owner.click("Not the same document")
    owner.sees("Doubtful pairs (0)")
    owner.clicks = clicks

    if page.get_by_role("button", name="all right").count():
        owner.click("all right")
    owner.clicks += 1
    page.get_by_role("button", name="as my claim").dblclick()
    owner.sees("Your claim:")
    expect(page.get_by_role("alert")).to_have_count(0)
    for kept in ["GSTR-3B Table 4", "suppliers whose bills are not on the portal", LATE.number]:
        owner.sees(kept)
    owner.look("claim")
    claims = json.loads(owner.run("memory", "--json"))["claims"]
    assert [claim["total"]["igst"] for claim in claims] == [f"{sum(bill.igst for bill in clear) + vendor.igst}.00"]
    assert '"verdict":"different"' in (owner.home / "cases/corrections/owner.jsonl").read_text()
    assert owner.clicks < 10
    print(f"ok: 500 invoices in {owner.clicks} clicks, besides the doubtful pairs")


def august(owner: Owner) -> None:
    page, vendor = owner.page, Bill(22, "VB/2302", "06-08-2026", 1800)
    headings = ["Who", "Reg", "Ref", "When", "Gross", "Levy"]
    owner.click("Months")
    owner.choose(write_month(owner.home, "08", [vendor, LATE], [vendor._replace(has_gstin=False)], headings))
    owner.look("columns")
    for field, heading in zip(["name", "gstin", "number", "date", "total", "igst"], headings, strict=True):
        page.locator(f"select[name={field}]").select_option(heading)
    owner.click("Remember, and work out")
    owner.sees("Doubtful pairs (0)")
    owner.click(LATE.number)
    owner.look("document")
    owner.click("Inbox")
    owner.look("inbox")
    owner.click("Review August 2026")
    # By keyboard alone.
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.locator("button:focus", has_text="as my claim").count():
            page.keyboard.press("Enter")
            break
    owner.sees("Your claim: ₹3,175.00")
    print("ok: August asks nothing of the known vendor, and claims the late invoice")


def september(owner: Owner) -> None:
    page = owner.page
    unsure = [Bill(supplier, f"U/{supplier}0", "04-09-2026", 100 * supplier) for supplier in [5, 6, 7, 8]]
    ours, theirs = Bill(9, "K/1", "02-09-2026", 783), Bill(10, "Z/77", "20-09-2026", 70_512)
    books = [bill._replace(has_gstin=False) for bill in unsure]
    statement, register = write_month(owner.home, "09", [*unsure, theirs], [*books, ours], HEADINGS)
    owner.click("Months")
    owner.choose([register, statement])
    owner.sees("seem to be swapped")

    rows = register.read_text().splitlines()
    register.write_text("\n".join([rows[0].replace("IGST", "Other Tax,CGST,SGST"), *(f"{row},0,0" for row in rows[1:])]))
    owner.choose([statement, register])
    owner.sees("“Other Tax” was not read, but looks like tax")
    page.locator("select[name=igst]").select_option("Other Tax")
    owner.click("Preview")
    owner.sees("5 documents with tax of ₹3,383.00")
    owner.look("unread-column")
    owner.click("Remember, and work out")
    owner.sees("There is no GSTIN (4)")
    owner.look("like-pairs")

    # The second click of a slow double click lands on the next page, which must not heed it.
    page.get_by_role("button", name="Same document").first.dblclick()
    owner.sees("Doubtful pairs (3)")
    heeds_clicks = """e => {
        // Putting the page's contents back in starts their first moment again.
        const main = document.querySelector("main"), page = main.parentNode, after = main.nextSibling;
        page.insertBefore(page.removeChild(main), after);
        return getComputedStyle(e).pointerEvents !== "none";
    }"""
    assert not page.get_by_role("button", name="Same document").first.evaluate(heeds_clicks)
    owner.sees("Doubtful pairs (3)")
    owner.sees("are the same document")
    owner.click("Undo")
    owner.sees("Doubtful pairs (4)")

    page.get_by_text("No, or something else").first.click()
    page.get_by_label("If something is wrong").first.fill("Not here yet")
    owner.click("Leave it for next month")
    owner.sees("Doubtful pairs (3)")
    owner.click("I looked at all 3 above")
    owner.sees("Pairs that you have accepted (3)")

    page.get_by_text("Pair two of these yourself").click()
    for side in ["books", "portal"]:
        page.locator(f"select[name={side}]").select_option(index=1)
    owner.click("See them side by side")
    owner.sees("These are from different suppliers")
    owner.look("by-hand")
    owner.click("No, go back")
    owner.click("as my claim")
    owner.click("Undo")
    owner.sees("September 2026 waits for you again")
    print("ok: a column is pointed out, like pairs are settled together, and each decision can be undone")


def change_of_prompt(owner: Owner) -> None:
    home, words = owner.home, ["lamp", "bell", "tray", "rug", "vase", "urn"]
    cases = [{"id": word, "split": "holdout", "input": f"{word} in stock?", "expect": "yes"} for word in words]
    (home / "stock.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    (home / "agent.py").write_text(AGENT)
    (home / "SOUL.md").write_text(old := "## Stock\nSay yes to what we sell.\nWe sell candles.\n")
    (home / "mine.md").write_text(new := old.replace("candles", ", ".join(words)))
    flags = ["--cases", "stock.jsonl", "--target", f"cmd:{sys.executable} {home / 'agent.py'}"]
    owner.run("propose", "mine.md", *flags)
    owner.run("compare", "SOUL.md", "mine.md", "--split", "all", *flags)
    owner.click("Inbox")
    owner.click("Review the change")
    owner.sees("Cases fixed (6)")
    owner.look("proposal")
    owner.click("Approve this change")
    owner.sees("In force")
    assert (home / "SOUL.md").read_text() == new
    owner.look("changes")
    owner.click("Roll this change back")
    owner.sees("Rolled back.")
    assert (home / "SOUL.md").read_text() == old
    print("ok: a proposal is approved and rolled back")


def sales(owner: Owner) -> None:
    exports = Path(__file__).parents[2] / "cases/shop/data/sales"
    owner.click("Sales")
    for source in ["shopify", "gokwik", "nimbuspost"]:
        owner.page.locator(f"input[name={source}]").set_input_files(list((exports / source).iterdir()))
    owner.click("Import")
    owner.sees("Ask the courier for the remittance")
    owner.look("sales")
    print("ok: three exports give their exceptions")


def the_rest(owner: Owner) -> None:
    owner.click("Ask")
    for message, answer in [("Convert ₹85,000 for Europe", "Which country?"), ("Germany", "EUR 930.75")]:
        owner.page.get_by_label("Your question").fill(message)
        owner.page.keyboard.press("Enter")
        owner.sees(answer)
    owner.look("ask")
    for link in ["Months", "Memory", "Runs", "compare", "Audit"]:
        owner.click(link)
        owner.look(link.lower())
    owner.click("Check the records")
    owner.sees("The records are whole")
    owner.click("Close Munshi")


def visit(stories: list[Callable[[Owner], None]]) -> None:
    """Opens her page in a new home, and goes through the stories. The last must close Munshi."""
    munshi, shots = str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]) if len(sys.argv) > 2 else None
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        command = [munshi, "serve", "--no-open", "--home", home, "--model", "none", "--as-of", "2026-09-15"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
            fetched: list[str] = []
            page.on("request", lambda request: fetched.append(request.url))
            page.goto(url)
            for story in stories:
                story(Owner(munshi, Path(home), page, shots))
            assert all(address.startswith(url.split("?")[0]) for address in fetched)
            assert server.wait(30) == 0
        finally:
            server.kill()


if __name__ == "__main__":
    visit([july, august, september, change_of_prompt, sales, the_rest])
