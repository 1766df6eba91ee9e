"""The CPU and memory that each harness spends on one-turn cases, against an instant scripted server.

Usage: overhead.py PATH_TO_MUNSHI CASES [PEER...]

The peers are bare, gepa (pip install gepa litellm) and inspect-ai (pip install inspect-ai openai). Start-up is
included, and Munshi writes its cache, ledger and reports. Each figure is the median of three runs. Needs GNU time.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from scripted import serving

RUNS = 3


def measure(command: list[str], count: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes, in a fresh home that is added to `command`."""
    with tempfile.TemporaryDirectory() as home:
        Path(home, "SOUL.md").write_text("Say whether the customer's message is about a delivery: yes or no.\n")
        Path(home, "cases").mkdir()
        with open(f"{home}/cases/all.jsonl", "w") as file:
            for number in range(count):
                message = f"Order {number} was due last week, and nobody has told me where it is. Can you find out?"
                case = {"id": f"c{number}", "split": "val", "input": message, "expect": "yes" if number % 5 else "no"}
                print(json.dumps(case), file=file)
        # A child of this process would count this one's memory as its own.
        timed = ["/usr/bin/time", "--format=%U %S %M", f"--output={home}/usage", *command, home]
        output = subprocess.run(timed, capture_output=True, check=True).stdout
        assert json.loads(output)["correct"] == count * 4 // 5, "a harness did not score every case"
        user, system, kilobytes = map(float, Path(home, "usage").read_text().split())
    return user + system, kilobytes * 1024 / 1e6


def main(munshi: str, count: int, peers: list[str]) -> None:
    with serving(lambda _: "yes") as url:
        commands = {"munshi": [munshi, *f"eval --target prompt --model scripted --url {url} --json --home".split()]}
        commands |= {peer: [sys.executable, str(Path(__file__).with_name("peers.py")), peer, url] for peer in peers}
        for name, command in commands.items():
            seconds, megabytes = map(statistics.median, zip(*(measure(command, count) for _ in range(RUNS))))
            print(f"{name}: {seconds:.2f} s of CPU and {megabytes:.0f} MB for {count} cases", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
