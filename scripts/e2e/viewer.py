"""The viewer in headless Chromium, on the page and in the saved report. No model is used.

It prints how long loading and filtering took, and asserts nothing about that.

Usage: python viewer.py PATH_TO_MUNSHI [--cases N] [--shots FOLDER]
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

# Stands in for an agent: it sorts a message by the `word -> label` lines of its prompt.
AGENT = r"""import json, re, sys
for line in sys.stdin:
    case = json.loads(line)
    word = case["input"].split()[0]
    label = dict(re.findall(r"(\w+) -> (\w+)", case["prompt"])).get(word, "unknown")
    trace = [{"tool": "find_rule", "text": f"looked up {word} for {case['id']}."}]
    print(json.dumps({"id": case["id"], "answer": label, "trace": trace}), flush=True)
"""
LABELS = {"parcel": "dispatch", "crack": "quality", "invoice": "accounts", "refund": "accounts", "smell": "quality"}
OLD = "Sort the message.\nparcel -> dispatch\ncrack -> quality\ninvoice -> dispatch\n"
NEW = "Sort the message.\nparcel -> dispatch\ninvoice -> accounts\nrefund -> accounts\n"
MARKUP = "</div></script><img src=x><script>document.title = 'ran'</script>"
PAGE_SIZE = 100


def write_home(home: Path, count: int) -> None:
    words = list(LABELS)
    cases = [
        {
            "id": f"c{at}",
            "task": "mail" if at % 2 else "chat",
            "split": "val" if at % 4 else "train",
            "tier": "easy" if at < 5 else "hard",
            "input": f"{words[at % 5]} on order {at}, please look into it" + (f" {MARKUP}\x1b\u202e" if at == 7 else ""),
            "expect": LABELS[words[at % 5]],
        }
        for at in range(count)
    ]
    files = {"agent.py": AGENT, "SOUL.md": OLD, "variants/new.md": NEW}
    for name, text in (files | {"cases/all.jsonl": "".join(json.dumps(case) + "\n" for case in cases)}).items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)


def add_what_a_model_gives(report: Path) -> None:
    """Fixed times, tokens, tags and checks on two rows, so that their display can be checked to the letter."""
    stored = json.loads(report.read_text())
    checks = [{"name": "json", "pass": True}, {"name": "not contains", "pass": False, "reason": "it says sorry"}]
    for run in stored["runs"]:
        run["rows"][1] |= {"seconds": 1.5, "tokens": 120, "reply_tokens": 8, "checks": checks, "tags": {"lang": ["hi"]}}
        run["rows"][2] |= {"tags": {"lang": ["en", "ta"]}}
    report.write_text(json.dumps(stored, indent=2))


class Viewer:
    def __init__(self, page: Page, report: Locator, count: int, shots: Path | None) -> None:
        self.page, self.report, self.count, self.shots = page, report, count, shots
        self.rows = report.locator(".viewer tbody tr")

    def choose(self, label: str, start: str) -> None:
        menu = self.report.get_by_label(label, exact=True)
        menu.select_option(label=next(it for it in menu.locator("option").all_inner_texts() if it.startswith(start)))

    def search(self, text: str) -> None:
        self.report.get_by_label("Text", exact=True).fill(text)

    def shows(self, count: int) -> None:
        expect(self.report.get_by_role("status")).to_contain_text(f"{count:,} of {self.count:,} cases")
        expect(self.rows).to_have_count(min(count, PAGE_SIZE))

    def look(self, name: str, full_page: bool = True) -> None:
        """Nothing but a table may scroll sideways, on a phone either."""
        for width, suffix in [(360, "-phone"), (1280, "")]:
            self.page.set_viewport_size({"width": width, "height": 800})
            assert self.page.evaluate("document.documentElement.scrollWidth") <= width, name
            assert self.page.evaluate("[...document.querySelectorAll('dialog')].every(d => d.scrollWidth <= d.clientWidth)")
            if self.shots:
                self.page.screenshot(path=self.shots / f"{name}{suffix}.png", full_page=full_page)


def filters(viewer: Viewer) -> None:
    fifth = viewer.count // 5
    viewer.shows(viewer.count)
    expect(viewer.report.get_by_role("status")).to_contain_text(f"The outcomes differ on {3 * fifth:,}.")
    expect(viewer.rows.first).to_contain_text("differs")
    for choices, count in [
        ([("Show", "Outcomes differ")], 3 * fifth),
        ([("Show", "Fixed")], 2 * fifth),
        ([("Show", "Broken"), ("Task", "mail")], fifth // 2),
        ([("Outcome", "fail")], 4 * fifth),
        ([("Outcome", "fail"), ("Of variant", "new.md")], 2 * fifth),
        ([("Outcome", "error")], 0),
        ([("Tier", "EASY"), ("Split", "train")], 2),
        ([("Tag", "lang")], 2),
        ([("Tag", "lang"), ("With value", "ta")], 1),
    ]:
        for label, start in choices:
            viewer.choose(label, start)
        viewer.shows(count)
        for label, _ in reversed(choices):
            viewer.choose(label, "A")
    viewer.search(f"FOR C{viewer.count - 1}.")
    viewer.shows(1)
    viewer.search("")


def pages(viewer: Viewer) -> None:
    frame = viewer.report.locator(".viewer .scroll")
    frame.evaluate("frame => frame.scrollTop = 2000")
    box, heading = frame.bounding_box(), frame.locator("thead th").first.bounding_box()
    assert box and heading and abs(heading["y"] - box["y"]) < 3, "the headings scrolled away"
    viewer.report.get_by_role("button", name="Next page").click()
    number = viewer.report.get_by_label("Page", exact=True)
    expect(number).to_have_value("2")
    number.fill("999999")
    number.press("Enter")
    # The cases that every variant passes come last.
    expect(viewer.rows.last.get_by_role("button")).to_have_text(f"c{viewer.count - 5}")
    expect(viewer.report.get_by_role("button", name="Next page")).to_be_disabled()
    number.fill("1")
    number.press("Enter")


def traces(viewer: Viewer, name: str) -> None:
    dialog = viewer.report.get_by_role("dialog")
    viewer.rows.first.get_by_role("button").press("Enter")
    for text in ["looked up crack for c1.", "1.5 s · 120 tokens (8 in the reply)", "fail not contains: it says sorry"]:
        expect(dialog).to_contain_text(text)
    viewer.look(f"{name}-trace", full_page=False)
    dialog.get_by_role("button", name="Next").click()
    expect(dialog).to_contain_text("looked up invoice for c2.")
    viewer.page.keyboard.press("Escape")
    viewer.search("<img")
    viewer.rows.first.click()
    expect(dialog).to_contain_text(MARKUP + r"\u{1b}\u{202e}")
    assert viewer.page.locator("img").count() == 0 and viewer.page.locator("script").count() == 1
    dialog.get_by_role("button", name="Close").click()
    viewer.search("")


def comparison(viewer: Viewer, name: str) -> None:
    fifth = viewer.count // 5
    expect(viewer.report.locator("table").first).to_contain_text(f"better: +{2 * fifth} −{fifth}")
    expect(viewer.report.locator(".viewer thead th")).to_have_text(["Case", "SOUL.md", "new.md"])
    expect(viewer.report.locator("del").first).to_contain_text("crack -> quality")
    confusion = viewer.report.locator(".confusion").first
    confusion.locator("summary").click()
    expect(confusion.locator("tbody tr").first.locator("td")).to_have_text(["0", f"{fifth // 2}", "0", f"{fifth // 2}"])
    viewer.look(name)
    filters(viewer)
    pages(viewer)
    traces(viewer, name)


def no_other_script_runs(page: Page, saved: Path) -> None:
    """The policy names the script by its hash, so one changed character must stop it."""
    text = saved.read_text()
    assert "const PAGE_SIZE = 100;" in text
    saved.write_text(text.replace("const PAGE_SIZE = 100;", "const PAGE_SIZE = 101;"))
    page.goto(saved.as_uri())
    assert page.locator(".viewer table").count() == 0


def timed_load(page: Page, address: str, name: str) -> None:
    started = time.perf_counter()
    page.goto(address)
    page.locator(".viewer tbody tr").first.wait_for()
    loaded, waited = time.perf_counter() - started, page.evaluate("performance.getEntries()[0].responseStart") / 1e3
    typed = """(box, text) => {
        const started = performance.now();
        box.value = text;
        box.dispatchEvent(new Event("input", { bubbles: true }));
        document.body.offsetHeight;
        return performance.now() - started;
    }"""
    box = page.get_by_label("Text", exact=True).first
    times = ", ".join(f"{box.evaluate(typed, text):.0f}" for text in ["refund", "order 1", "looked up", ""])
    print(f"{name}: loaded in {loaded:.1f} s, {waited:.1f} s of it before the first byte; filters took {times} ms")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("munshi", type=Path)
    parser.add_argument("--cases", type=int, default=250, help="a multiple of 10, and at least 250")
    parser.add_argument("--shots", type=Path)
    args = parser.parse_args()
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        home, munshi = Path(name), [str(args.munshi.resolve()), "--home", name, "--model", "none"]
        target = ["--target", "cmd:" + shlex.join([sys.executable, str(home / "agent.py")])]

        def run(*words: str, exit_code: int = 0) -> Path:
            ran = subprocess.run([*munshi, *words, "--json"], cwd=home, capture_output=True, text=True, check=False)
            assert ran.returncode == exit_code, ran.stderr
            return Path(json.loads(ran.stdout)["report"])

        write_home(home, args.cases)
        add_what_a_model_gives(run("compare", *target))
        saved = run("report", "--out", str(home / "one.html"))
        run("gate", "--full", "--variant", "variants/new.md", *target, exit_code=1)
        both = run("report")

        server = subprocess.Popen([*munshi, "serve", "--no-open"], stdout=subprocess.PIPE, text=True)
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
            page.set_default_timeout(120_000)
            fetched: list[str] = []
            problems: list[str] = []
            page.on("request", lambda request: fetched.append(request.url))
            page.on("pageerror", lambda error: problems.append(error.message))
            page.on("console", lambda message: problems.append(message.text))

            timed_load(page, saved.as_uri(), f"saved report of {saved.stat().st_size / 1e6:.1f} MB")
            comparison(Viewer(page, page.locator("main"), args.cases, args.shots), "saved")
            page.goto(both.as_uri())
            gate, other = (Viewer(page, page.locator(f"#run-{at}"), args.cases, args.shots) for at in range(2))
            gate.choose("Show", "Broken")
            gate.shows(args.cases // 5)
            other.shows(args.cases)
            gate.rows.first.click()
            expect(gate.report.get_by_role("dialog")).to_contain_text("looked up crack for c1.")
            assert fetched == [saved.as_uri(), both.as_uri()], fetched

            page.goto(url)
            page.get_by_role("link", name="Runs").click()
            served = Viewer(page, page.locator("main"), args.cases, args.shots)
            expect(served.report).to_contain_text("new.md against SOUL.md")
            served.look("list")
            timed_load(page, url.split("?")[0] + "run/1", "page")
            comparison(served, "page")
            assert all(address.startswith(url.split("?")[0]) for address in fetched[2:]) and not problems, problems
            no_other_script_runs(page, saved)
        finally:
            server.kill()
    print(f"ok: {args.cases:,} cases are filtered, paged and traced, on the page and in the saved report")


if __name__ == "__main__":
    main()
