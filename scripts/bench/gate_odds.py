"""Simulated: how often the baseline gate fails an equally good model, and how often it catches a 10-point drop.

Usage: gate_odds.py PATH_TO_MUNSHI CASES_FOLDER [GATES]

The cases, with their tiers and groups, are real, and so is the gate. The outcomes are drawn: the old model passes
every EASY case and 75% of HARD ones, and the new one differs from it on a given share of the HARD ones.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from scripted import Json

HARD_ACCURACY = 0.75
# The share of HARD cases that two equally good models disagree on; the points lost; each EASY case's chance of failing.
SCENARIOS = [(0.1, 0, 0), (0.2, 0, 0), (0.3, 0, 0), (0.2, 0, 0.01), (0.1, 10, 0), (0.2, 10, 0), (0.3, 10, 0)]


def draw(run: Json, disagree: float, drop: float, easy_fails: float, chance: random.Random) -> tuple[Json, Json]:
    rows = run["rows"]
    lost = drop / 100 * len(rows) / sum(row["tier"] == "hard" for row in rows)
    breaks, fixes = (disagree / 2 + lost) / HARD_ACCURACY, disagree / 2 / (1 - HARD_ACCURACY)
    old = [row["tier"] == "easy" or chance.random() < HARD_ACCURACY for row in rows]
    new = [
        passed != (chance.random() < (easy_fails if row["tier"] == "easy" else breaks if passed else fixes))
        for row, passed in zip(rows, old)
    ]

    def report(passes: list[bool]) -> Json:
        return {**run, "rows": [{**row, "outcome": "pass" if it else "fail"} for row, it in zip(rows, passes)]}

    return report(old), report(new)


def main(munshi: str, cases: str, gates: int) -> None:
    with tempfile.TemporaryDirectory() as home:
        flags = ["--home", home, "--cases", cases, "--model", "none"]
        run = json.loads(subprocess.check_output([munshi, "eval", "--split=all", "--json", *flags]))
        run["rows"] = [{"answer": "", **{key: row[key] for key in ["id", "tier", "case_hash"]}} for row in run["rows"]]
        old, new = Path(home, "old.json"), Path(home, "new.json")
        for disagree, drop, easy_fails in SCENARIOS:
            exits = []
            for seed in range(gates):
                for path, report in zip([old, new], draw(run, disagree, drop, easy_fails, random.Random(seed))):
                    path.write_text(json.dumps(report))
                command = [munshi, "gate", f"--baseline={old}", f"--report={new}", *flags]
                exits.append(subprocess.run(command, capture_output=True, check=False).returncode)
            assert set(exits) <= {0, 1}, "a gate could not run"
            scenario = f"{disagree:.0%} of HARD cases differ, drop {drop}, EASY cases fail {easy_fails:.0%}"
            print(f"simulated, {scenario}: {sum(exits)} of {gates} gates fail", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]) if len(sys.argv) > 3 else 400)
