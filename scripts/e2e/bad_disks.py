"""Each command that writes, on a disk that fills at every point of its work, and in a home that is read-only.

It must succeed, or stop with exit 2 or 3 and say why. Exit 2 must have changed nothing. Either way the records must
hold, and the command must work once there is room.
It mounts a small disk, so run it as: unshare --mount --map-root-user python bad_disks.py MUNSHI
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

MUNSHI = str(Path(sys.argv[1]).resolve())
KEPT_HOME = Path(__file__).resolve().parents[2] / "harness/tests/releases/0.1.0"
CODES = "--cases codes.jsonl"
WRITING = [
    "init",
    "tax 100 --rate 5",
    "memory product diya 830629 --by owner",
    "reconcile --gstr2b data/gstr2b/2026-08 --books data/invoices/2026-08",
    "review approve {month} --by owner",
    "proposals approve {proposal} --by owner --accept-unproven --reason clearer",
    "proposals reject {proposal} --by owner --reason long",
    "rollback --by owner",
    "memory meant hello decline --by owner",
    f"eval {CODES} --split all",
    f"gate {CODES} --write-baseline reports/baseline.json",
    "tariff import more.csv",
    "rates import euro.csv",
    "sales import",
    "backup",
]
READING = [
    "audit",
    "audit verify",
    "memory",
    "review list",
    "proposals list",
    "history",
    "tariff list",
    "reconcile --dry-run --gstr2b data/gstr2b/2026-08 --books data/invoices/2026-08",
]
FREE_KB = [0, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256]


def run(home: Path, words: str) -> subprocess.CompletedProcess[str]:
    command = [MUNSHI, *words.split(), "--model", "none", "--as-of", "2026-12-01"]
    return subprocess.run(command, cwd=home, capture_output=True, text=True, check=False)


def fresh_home(disk: Path) -> Path:
    home = disk / "home"
    if home.exists():
        shutil.rmtree(home)
    shutil.copytree(KEPT_HOME, home)
    (home / "state").rename(home / ".munshi")
    (home / "more.csv").write_text("code,description\n" + "".join(f"4420{n:02},Wooden goods\n" for n in range(90)))
    return home


def contents(home: Path) -> dict[Path, object]:
    """Every folder, file and stored row. A store is read as Munshi would read it, which finishes any rollback."""
    found: dict[Path, object] = {}
    for store in home.glob(".munshi/*.sqlite"):
        with closing(sqlite3.connect(store)) as connection:
            tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            found[store] = [connection.execute(f'SELECT * FROM "{name}"').fetchall() for (name,) in tables]
    for path in home.rglob("*"):
        if ".sqlite" not in path.name:
            found[path] = path.is_file() and path.read_bytes()
    return found


def check_recovery(home: Path, words: str, revenue: str) -> None:
    verified = json.loads(run(home, "audit verify --json").stdout)
    assert verified["ok"] and not verified["soul_edited"] and verified["claims"] >= 1, (words, verified)
    assert json.loads(run(home, "sales revenue --json").stdout)["total"] == revenue, words
    assert json.loads((home / "reports/baseline.json").read_text())["rows"], words
    again = run(home, words)
    # A change of SOUL.md that was made, and not yet logged, is completed by the next command.
    assert again.returncode == 0 or "already approved" in again.stderr or "no adopted" in again.stderr, again


def main(disk: Path) -> None:
    home = fresh_home(disk)
    inbox, revenue = (json.loads(run(home, f"{words} --json").stdout) for words in ["review list", "sales revenue"])
    writing = [it.format(month=inbox["months"][0]["id"], proposal=inbox["proposals"][0]["id"]) for it in WRITING]
    stops = 0
    for words in writing:
        for free_kb in FREE_KB:
            home = fresh_home(disk)
            # An upgrade of the ledger outlasts a command that then fails, so it is made first.
            run(home, "proposals list")
            before, space = contents(home), os.statvfs(disk)
            (disk / "filler").write_bytes(bytes(space.f_bavail * space.f_frsize - free_kb * 1024))
            ran = run(home, words)
            (disk / "filler").unlink()
            if ran.returncode == 0:
                assert free_kb > 0, ran
                break
            assert ran.returncode in (2, 3) and "free some space" in ran.stderr, (free_kb, ran)
            if ran.returncode == 2:
                assert contents(home) == before, (free_kb, ran)
            check_recovery(home, words, revenue["total"])
            stops += 1

    home = fresh_home(disk)
    subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    for words in writing:
        ran = run(home, words)
        assert ran.returncode == 2 and "permissions" in ran.stderr, ran
    with tempfile.TemporaryDirectory() as elsewhere:
        for words in [*READING, f"backup {elsewhere}"]:
            ran = run(home, words)
            assert ran.returncode == 0, ran
    print(f"bad disks: {stops} stops on a full disk and {len(writing)} in a read-only home lost nothing")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "munshi", folder], check=True)
        try:
            main(Path(folder))
        finally:
            subprocess.run(["umount", folder], check=True)
