"""Simulated: how often a search ends `better` when no prompt is, and when every edit gains 20 points.

Usage: luck.py PATH_TO_MUNSHI [SEARCHES]
"""

import sys
from collections import Counter

from scripted import optimize, serving
from world import SEED_PROMPT, World, cases


def main(munshi: str, searches: int) -> None:
    for flat in [(0.7, 0.7), (0.5, 0.7)]:
        endings: Counter[str] = Counter()
        for seed in range(searches):
            with serving(World(seed, flat).reply) as url:
                gate = optimize(munshi, url, SEED_PROMPT, cases(holdout=100), 300, seed)["gate"]
            endings[gate["verdict"] if gate else "no finalist"] += 1
        print(f"simulated, seed {flat[0]:.0%} and edits {flat[1]:.0%}: {dict(endings)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 200)
