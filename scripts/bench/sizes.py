"""Time and memory for each input at ten times its usual size, and past its limit. The files are generated.

Usage: sizes.py PATH_TO_MUNSHI

Every command runs once, with no model, under a 1 GB cap on its address space. Needs GNU time, and
500 MB of temporary space.
"""

import contextlib
import csv
import io
import json
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from pathlib import Path

MB = 1 << 20
SUPPLIER = "27AAPFU0939F1ZV"
REGISTER = "Supplier,GSTIN,Bill No,Date,Total,IGST\n"
ORDERS = "Name,Created at,Total,Financial Status,Cancelled at,Refunded Amount,Lineitem name\n"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
RECONCILE = "reconcile --as-of 2026-11-16 --gstr2b 2b.json --books"
AGAINST_BOOKS = "reconcile --as-of 2026-11-16 --books books.csv --gstr2b"


def rows(count: int, row: Callable[[int], str], header: str = "") -> bytes:
    return (header + "".join(f"{row(number)}\n" for number in range(count))).encode()


def zipped(files: dict[str, Iterable[bytes]]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, chunks in files.items():
            with archive.open(name, "w") as file:
                file.writelines(chunks)
    return buffer.getvalue()


def xlsx(sheet: Iterable[bytes]) -> bytes:
    def relation(kind: str, target: str) -> list[bytes]:
        link = f'<Relationship Id="r" Type="{RELATIONS}/{kind}" Target="{target}"/>'
        return [f"<Relationships>{link}</Relationships>".encode()]

    book = f'<workbook xmlns:r="{RELATIONS}"><sheets><sheet name="a" sheetId="1" r:id="r"/></sheets></workbook>'
    return zipped(
        {
            "[Content_Types].xml": [b"<Types/>"],
            "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
            "xl/workbook.xml": [book.encode()],
            "xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/a.xml"),
            "xl/worksheets/a.xml": [b"<worksheet><sheetData>", *sheet, b"</sheetData></worksheet>"],
        }
    )


def as_sheet(table: bytes) -> Iterator[bytes]:
    for row in csv.reader(table.decode().splitlines()):
        cells = "".join(f'<c t="str"><v>{cell}</v></c>' for cell in row)
        yield f"<row>{cells}</row>".encode()


def word(number: int) -> str:
    return "".join("bakudemiro"[int(digit)] + "aeiou"[place % 5] for place, digit in enumerate(f"{number:04}"))


def day(number: int) -> date:
    return date(2026, 10, 31) - timedelta(days=number)


def case(number: int) -> str:
    expect = {"tool": "compute_tax"}
    return json.dumps({"id": f"c{number}", "task": "ask", "input": f"GST on {number + 100} at 18%?", "expect": expect})


def tenfold() -> Iterator[tuple[str, str, bytes | None, str]]:
    """What is measured, its file, that file's contents unless it is there already, and the command."""
    books = rows(5000, lambda n: f"Kalpa,{SUPPLIER},K/{n},{day(n % 30):%d-%m-%Y},{n + 1180},{n + 180}", REGISTER)
    bills = [
        {"inum": f"K-{n}", "dt": f"{day(n % 30):%d-%m-%Y}", "itcavl": "Y", "val": n + 1180, "igst": n + 180}
        for n in range(5000)
    ]
    statement = {"rtnprd": "102026", "docdata": {"b2b": [{"ctin": SUPPLIER, "trdnm": "Kalpa", "inv": bills}]}}
    Path("2b.json").write_text(json.dumps({"data": statement}))
    yield "A month of 5,000 invoices, CSV", "books.csv", books, f"{RECONCILE} books.csv"
    yield "The same, xlsx", "books.xlsx", xlsx(as_sheet(books)), f"{RECONCILE} books.xlsx"
    names = rows(500, lambda n: f'"{word(n)} Crafts" = "{SUPPLIER}"', "[suppliers]\n")
    yield "The same, 500 suppliers in the settings", "munshi.toml", names, f"{RECONCILE} books.csv"
    yield "3,500 cases", "cases.jsonl", rows(3500, case), "gate --cases cases.jsonl --write-baseline base.json"
    yield "Their baseline", "base.json", None, "gate --cases cases.jsonl --baseline base.json"
    prompt = rows(1500, lambda n: f"- When asked about {word(n)}, use a tool.", "## Answering\n")
    yield "The same cases, a 60 KB prompt", "long.md", prompt, "eval --cases cases.jsonl --split all --variant long.md"
    currencies = ["USD", "EUR", "GBP", "JPY", "AUD", "CAD", "AED", "SGD", "CHF", "CNY"]
    rates = rows(36500, lambda n: f"{day(n // 10)},{currencies[n % 10]},{80 + n % 7}.5", "date,currency,rupees\n")
    yield "36,500 exchange rates", "rates.csv", rates, "rates import rates.csv"
    duties = rows(2000, lambda n: f"DE,duty,{8000 + n},3,2026-01-01", "country,charge,code,percent,from\n")
    duties += b",shipping,,8,2026-01-01\n,insurance,,1,2026-01-01\nDE,vat,,19,2026-01-01\n"
    quote = "quote 85000 --to Germany --hsn 83062910 --as-of 2026-10-31"
    yield "2,000 duties, with those rates", "data/duties.csv", duties, quote
    gst = rows(8000, lambda n: f"{1000 + n},5,2025-09-22", "code,rate,from\n")
    yield "8,000 GST rates", "data/gst-rates.csv", gst, "rates gst 8306"
    lines = rows(220_000, lambda n: f"{10_000_000 + n * 390},{word(n % 9973)} of {word(n % 97)}", "code,description\n")
    yield "A tariff of 220,000 lines", "tariff.csv", lines, "tariff import tariff.csv"
    products = rows(1000, lambda n: f"{word(n)} of {word(n % 97)}")
    yield "1,000 products, in that tariff", "products.txt", products, "hsn --from products.txt"
    orders = rows(20_000, lambda n: f"#{n},{day(n % 365)},{n % 900 + 100},paid,,0,{word(n % 300)}", ORDERS)
    yield "20,000 orders", "orders.csv", orders, "sales import --shopify orders.csv"
    chat = rows(50_000, lambda n: f"{day(499 - n // 100):%d/%m/%y}, 9:{n % 60:02} am - Neem: {n} pcs {word(n % 300)}")
    yield "A chat of 50,000 messages", "chat.txt", chat, "sales import --whatsapp chat.txt"


def excessive() -> Iterator[tuple[str, bytes, list[str]]]:
    """What is wrong, the file, and the commands that are given it."""
    tables = [RECONCILE, AGAINST_BOOKS, "sales import --shopify", "rates import", "tariff import"]
    spaces = [b" " * MB] * 1500
    others = ["eval --cases", "eval --variant", "sales import --whatsapp", "hsn --from", "merge"]
    yield "401 MB", b"a" * 401 * MB, tables + others
    yield "4.1 million rows", REGISTER.encode() + b"K,,1,1-7-26,11,1\n" * 4_100_000, tables + others[:-1]
    yield "a row of 390 MB", REGISTER.encode() + b"," * 390 * MB, tables
    yield "JSON nested 200,000 deep", b'{"data":' * 200_000 + b"1" + b"}" * 200_000, [*tables, "eval --cases", "merge"]
    yield "a zip of 1.5 GB", zipped({"a.csv": spaces, "_chat.txt": spaces}), [*tables, "sales import --whatsapp"]
    yield "a workbook of 1.5 GB", xlsx(spaces), tables
    yield "12 million cells", xlsx([b"<row>" + b"<c><v>1</v></c>" * 20 + b"</row>"] * 600_000), tables


def measure(munshi: Path, words: str) -> tuple[int, float, float, str]:
    """The exit code, seconds, peak megabytes, and the last thing said on standard error."""
    done = subprocess.run(
        ["/usr/bin/time", "--quiet", "--format=%e %M", str(munshi), *words.split(), "--model", "none"],
        check=False,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1024 * MB, 1024 * MB)),
    )
    *said, usage = ["", *done.stderr.splitlines()]
    seconds, kilobytes = map(float, usage.split())
    return done.returncode, seconds, kilobytes * 1024 / 1e6, said[-1]


def main(munshi: Path) -> None:
    for what, name, contents, words in tenfold():
        if contents is not None:
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(contents)
        code, seconds, megabytes, said = measure(munshi, words)
        assert code == 0, f"{words}: exit {code}: {said}"
        print(f"{what}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)
    for what, contents, commands in excessive():
        Path("big").write_bytes(contents)
        for words in commands:
            code, seconds, megabytes, said = measure(munshi, f"{words} big")
            assert code == 2, f"{what}, {words}: exit {code}: {said}"
            print(f"{what}, {words.split()[0]} {words.split()[-1]}: {seconds:.2f} s, {megabytes:.0f} MB: {said[:90]}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    binary = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as home, contextlib.chdir(home):
        main(binary)
