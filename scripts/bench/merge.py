"""Simulated: whether `optimize --merge` helps, on a prompt with its labels in four sections.

Usage: merge.py PATH_TO_MUNSHI
"""

import statistics
import sys

from scripted import optimize, serving
from world import LABELS, World, cases

SEEDS = 40
PROMPT = "".join(f"## Part {at // 2}\nLabels: {LABELS[at]}, {LABELS[at + 1]}.\n" for at in range(0, len(LABELS), 2))


def holdout_score(munshi: str, world: World, budget: int, *flags: str) -> int:
    all_cases = cases(holdout=96)
    with serving(world.reply) as url:
        gate = optimize(munshi, url, PROMPT, all_cases, budget, world.seed, *flags)["gate"]
    return int(gate["after"]["holdout"]["correct"]) if gate else world.holdout_score(PROMPT, all_cases)


def main(munshi: str) -> None:
    for budget in [300, 1000]:
        worlds = [World(seed) for seed in range(SEEDS)]
        plain = [holdout_score(munshi, world, budget) for world in worlds]
        gains = [holdout_score(munshi, world, budget, "--merge") - score for world, score in zip(worlds, plain)]
        gain = f"{statistics.mean(gains):+.1f} (standard error {statistics.stdev(gains) / SEEDS**0.5:.1f})"
        print(f"simulated, budget {budget}: {statistics.mean(plain):.1f} of 96 without --merge, {gain} with it")


if __name__ == "__main__":
    main(sys.argv[1])
