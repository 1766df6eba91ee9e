"""Simulated: how many homes ever see `better` while gating 20 useless variants, and how many then prove a true gain.

Usage: looks.py PATH_TO_MUNSHI [HOMES]

The gate and its ledger are real, and the outcomes are drawn. SOUL.md passes half of the holdout. Any other prompt
redraws a given share of the cases, which is its noise. The last variant truly passes 80%.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

USELESS_VARIANTS = 20
# The size of the holdout, and the share of it that each variant redraws.
SCENARIOS = [(50, 0.2), (50, 1.0)]
# The prompt is the list of the cases that it passes, and a case's id is its place in that list.
AGENT = r"""while read -r line; do
  id=${line#*\"id\":\"}; id=${id%%\"*}; passes=${line#*passes=}
  echo "{\"id\": \"$id\", \"answer\": \"${passes:$id:1}\"}"
done"""


def verdicts(munshi: str, size: int, noise: float, chance: random.Random) -> list[str]:
    """The verdict on each variant in one home, with the true gain last."""
    skill = [chance.random() for _ in range(size)]

    def prompt(accuracy: float, redrawn: float, name: object) -> str:
        draws = [chance.random() if chance.random() < redrawn else fixed for fixed in skill]
        return f"passes={''.join('y' if draw < accuracy else 'n' for draw in draws)} v{name}"

    with tempfile.TemporaryDirectory() as folder:
        home, found = Path(folder), []
        cases = [{"id": str(n), "split": "holdout", "input": f"q{n}", "expect": "y"} for n in range(size)]
        (home / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
        (home / "agent.sh").write_text(AGENT)
        (home / "SOUL.md").write_text(prompt(0.5, 0, "seed"))
        for number, accuracy in enumerate([0.5] * USELESS_VARIANTS + [0.8]):
            (home / "v.md").write_text(prompt(accuracy, noise, number))
            command = [munshi, "gate", "--variant=v.md", "--cases=cases.jsonl", "--target=cmd:bash agent.sh", "--json"]
            ran = subprocess.run(command, cwd=home, capture_output=True, check=False)
            found.append(json.loads(ran.stdout)["verdict"])
        assert "inconclusive" not in found, "the scripted agent failed"
        return found


def main(munshi: str, homes: int) -> None:
    for size, noise in SCENARIOS:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(partial(verdicts, munshi, size, noise), map(random.Random, range(homes))))
        fooled, proved = sum("better" in it[:-1] for it in results), sum(it[-1] == "better" for it in results)
        scenario = f"{size} cases, {noise:.0%} redrawn"
        print(f"simulated, {scenario}: of {homes} homes, {fooled} are fooled and {proved} prove the gain", flush=True)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if len(sys.argv) > 2 else 200)
