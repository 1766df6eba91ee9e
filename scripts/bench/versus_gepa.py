"""Munshi beside the `gepa` package (pip install gepa==0.1.4), with the same model, cases and budget.

Usage: versus_gepa.py simulated PATH_TO_MUNSHI

The model is simulated. For a real one, use rivals.py.
"""

import json
import statistics
import sys
from collections.abc import Callable
from typing import Any

from gepa.api import optimize as gepa_optimize
from scripted import Json, optimize, serving
from world import SEED_PROMPT, World, cases

BUDGET = 300
SEEDS = 20


class Quiet:
    def log(self, message: str) -> None:
        pass


def run_gepa(chat: Callable[[Json], str], prompt: str, all_cases: list[Json], seed: int) -> tuple[str, int]:
    """gepa's best prompt, and the calls that it made, reflections included."""
    labels = sorted({case["expect"] for case in all_cases})
    schema = {"type": "object", "properties": {"label": {"type": "string", "enum": labels}}, "required": ["label"]}
    calls = 0

    def counted(request: Json) -> str:
        nonlocal calls
        calls += 1
        return chat(request)

    def student(messages: Any) -> str:
        return str(json.loads(counted({"messages": messages, "format": schema}))["label"])

    def reflector(prompt: Any) -> str:
        return counted(
            {"messages": [{"role": "user", "content": prompt}], "options": {"temperature": 0.7, "seed": calls}}
        )

    def split(name: str) -> Any:
        chosen = [case for case in all_cases if case["split"] == name]
        return [{"input": case["input"], "answer": case["expect"], "additional_context": {}} for case in chosen]

    result: Any = gepa_optimize(
        {"prompt": prompt},
        split("train"),
        split("val"),
        task_lm=student,
        reflection_lm=reflector,
        max_metric_calls=BUDGET,
        seed=seed,
        logger=Quiet(),
    )
    return result.best_candidate["prompt"], calls


def simulated(munshi: str) -> None:
    all_cases = cases(holdout=96)
    found: dict[str, list[tuple[int, int]]] = {}
    for seed in range(SEEDS):
        world = World(seed)
        unchanged = world.holdout_score(SEED_PROMPT, all_cases)
        found.setdefault("the seed", []).append((unchanged, 0))
        best, calls = run_gepa(world.reply, SEED_PROMPT, all_cases, seed)
        found.setdefault(f"gepa, budget {BUDGET}", []).append((world.holdout_score(best, all_cases), calls))
        for budget in [BUDGET, BUDGET // 3]:
            with serving(world.reply) as url:
                result = optimize(munshi, url, SEED_PROMPT, all_cases, budget, seed)
            correct = result["gate"]["after"]["holdout"]["correct"] if result["gate"] else unchanged
            found.setdefault(f"munshi, budget {budget}", []).append((correct, result["model_calls"]))
    for name, runs in found.items():
        scores, spent = zip(*runs)
        spread = f"{statistics.mean(scores):.1f} (sd {statistics.stdev(scores):.1f})"
        print(f"simulated, {name}: {spread} of 96 in {statistics.mean(spent):.0f} calls")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["simulated", munshi]:
            simulated(munshi)
        case _:
            sys.exit(__doc__)
