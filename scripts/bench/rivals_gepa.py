"""The `gepa` package's search, with its default adapter and strategies."""

import itertools
import json
from pathlib import Path
from typing import Any

from gepa.adapters.default_adapter.default_adapter import EvaluationResult
from gepa.api import optimize
from rivals_server import PROPOSER_TOKENS, STUDENT_TOKENS, Server
from rivals_task import Task, grade
from scripted import Json

MINIBATCH = 3
REFLECTOR_TEMPERATURE = 0.7


def parsed(reply: str) -> Any:
    try:
        return json.loads(reply)
    except ValueError:
        return reply


def search(task: Task, server: Server, budget: int, seed: int, saved: Path) -> Json:
    """Writes the best prompt to `saved`, and returns what the search found."""
    seeds = itertools.count(seed * 1000)

    def student(messages: Any) -> str:
        reply = server.chat(messages, task.schema, STUDENT_TOKENS)
        answer = parsed(reply)
        return str(answer.get("label", reply)) if task.labels and isinstance(answer, dict) else reply

    def reflector(prompt: Any) -> str:
        messages = [{"role": "user", "content": prompt}]
        return server.chat(messages, None, PROPOSER_TOKENS, REFLECTOR_TEMPERATURE, next(seeds))

    def evaluator(data: Any, response: str) -> EvaluationResult:
        return EvaluationResult(*grade(data["expect"], parsed(response) if task.expects_objects else response))

    def is_spent(gepa_state: Any) -> bool:
        # gepa stops only between iterations. One may score a parent and a child, reflect, and score all of val.
        longest_iteration = 2 * MINIBATCH + 1 + len(task.val)
        return server.calls >= budget or server.calls + longest_iteration > server.limit

    train: Any = task.train
    val: Any = task.val
    result: Any = optimize(
        {"prompt": task.prompt},
        train,
        val,
        task_lm=student,
        evaluator=evaluator,
        reflection_lm=reflector,
        reflection_minibatch_size=MINIBATCH,
        stop_callbacks=is_spent,
        # Repeated requests are free, so a prompt that passes every train case would otherwise loop for ever.
        max_metric_calls=10 * budget,
        seed=seed,
    )
    saved.write_text(result.best_candidate["prompt"])
    scores = result.val_aggregate_scores
    return {"candidates": len(scores), "val_before": round(scores[0], 4), "val_after": round(max(scores), 4)}
