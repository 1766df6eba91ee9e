"""DSPy's MIPROv2 on a one-step program, and that program as a `cmd:` target.

Import this only after `rivals.keep_dspy_local`.
"""

import itertools
import json
import math
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import dspy
from dspy.lm15 import Message, Response, Usage
from dspy.utils.exceptions import AdapterParseError
from rivals_server import PROPOSER_TOKENS, STUDENT_TOKENS, Server
from rivals_task import Task, grade, without_nulls
from scripted import Json

MINIBATCH = 15
TRIALS_PER_FULL_EVALUATION = 6
BOOTSTRAPPED_DEMOS = 4
MOST_DEMOS = 16
# The part of a 4096-token context that examples may fill. The rest is for the instruction and the reply.
EXAMPLE_TOKENS = 2200


class Engine:
    """DSPy's interface for a custom model client."""

    supports_response_schema = True
    supported_params = frozenset({"response_format", "temperature", "max_tokens"})

    def __init__(self, server: Server, seeds: Iterator[int]) -> None:
        self.server = server
        self.seeds = seeds

    def complete(self, request: Any) -> Any:
        messages = [{"role": "system", "content": request.system}] if request.system else []
        messages += [{"role": message.role, "content": message.text} for message in request.messages]
        config = request.config
        # DSPy asks for any JSON object when a field is an open mapping.
        schema = config.response_format and config.response_format.get("schema", {"type": "object"})
        text = self.server.chat(messages, schema, config.max_tokens, config.temperature, next(self.seeds))
        return Response(None, request.model, Message.assistant(text), "stop", Usage())


def language_model(server: Server, temperature: float, max_tokens: int, seeds: Iterator[int]) -> Any:
    engine = Engine(server, seeds)
    return dspy.LM(
        server.model, engine=engine, temperature=temperature, max_tokens=max_tokens, cache=False, num_retries=0
    )


def configure(server: Server) -> None:
    dspy.configure_cache(enable_disk_cache=False, enable_memory_cache=False)
    # The default adapter asks again in JSON when it cannot parse a reply, which would double a case's cost.
    dspy.configure(lm=language_model(server, 0, STUDENT_TOKENS, itertools.repeat(0)), adapter=dspy.JSONAdapter())


def output_types(task: Task) -> Json:
    if task.labels:
        return {"label": Literal[tuple(task.labels)]}
    if not task.expects_objects:
        return {"answer": str}
    types: Json = {}
    for key in dict.fromkeys(key for case in task.train for key in case["expect"]):
        found = {type(case["expect"].get(key)) for case in task.train}
        types[key] = dict[str, Any] if found == {dict} else found.pop() if len(found) == 1 else Any
    return types


def new_program(task: Task) -> Any:
    outputs = {name: (annotation, dspy.OutputField()) for name, annotation in output_types(task).items()}
    return dspy.Predict(dspy.Signature({"text": (str, dspy.InputField()), **outputs}, task.prompt.strip()))


def example(task: Task, case: Json) -> Any:
    if task.expects_objects:
        outputs = {key: without_nulls(case["expect"].get(key)) for key in output_types(task)}
    else:
        outputs = dict.fromkeys(output_types(task), case["expect"])
    return dspy.Example(text=case["input"], **outputs).with_inputs("text")


def answer_of(task: Task, prediction: Any) -> Any:
    outputs = {name: prediction[name] for name in output_types(task)}
    return outputs if task.expects_objects else next(iter(outputs.values()))


def affordable_trials(calls: int, minibatch: int, val: int) -> int:
    def cost(trials: int) -> int:
        # A full evaluation repeats at least one minibatch, whose replies are stored.
        return trials * minibatch + math.ceil(trials / TRIALS_PER_FULL_EVALUATION) * (val - minibatch)

    return next(trials for trials in itertools.count() if cost(trials + 1) > calls)


def search(task: Task, server: Server, budget: int, seed: int, saved: Path, threads: int) -> Json:
    """Writes the best program to `saved`, and returns the settings and what the search found."""
    configure(server)
    # The examples leave out null fields, so that demos do too, but the metric needs them.
    expected = {case["input"]: case["expect"] for case in task.train + task.val}
    tokens_per_example = 30 + statistics.mean(len(repr(example(task, case).toDict())) for case in task.train) / 3
    examples_that_fit = max(1, int(EXAMPLE_TOKENS / tokens_per_example))
    demos = min(MOST_DEMOS, examples_that_fit)
    candidates = min(max(budget // 50, 3), 18)
    minibatch = min(MINIBATCH, len(task.val))

    def metric(gold: Any, prediction: Any, trace: Any = None) -> float:
        return grade(expected[gold.text], answer_of(task, prediction))[0]

    def compiled(trials: int) -> Any:
        optimizer = dspy.MIPROv2(
            metric=metric,
            # A bootstrapped demo must be wholly right.
            metric_threshold=1.0,
            prompt_model=language_model(server, 1.0, PROPOSER_TOKENS, itertools.count(seed * 1000)),
            auto=None,
            num_candidates=candidates,
            max_bootstrapped_demos=min(BOOTSTRAPPED_DEMOS, demos),
            max_labeled_demos=demos,
            num_threads=threads,
            # A reply that cannot be parsed scores nothing, and must not end the search.
            max_errors=sys.maxsize,
            seed=seed,
        )
        return optimizer.compile(
            new_program(task),
            trainset=[example(task, case) for case in task.train],
            valset=[example(task, case) for case in task.val],
            num_trials=trials,
            minibatch_size=minibatch,
            minibatch_full_eval_steps=TRIALS_PER_FULL_EVALUATION,
            view_data_batch_size=min(25, examples_that_fit),
            # Describing a program of one step would cost two long replies for each candidate.
            program_aware_proposer=False,
        )

    # What bootstrapping costs depends on the model. A run with no trials finds out, and the real run replays
    # its replies for free. Trials tend to repeat some requests, so they are planned to slightly over the budget.
    before = compiled(trials=0).score
    trials = affordable_trials((budget + server.limit) // 2 - server.calls, minibatch, len(task.val))
    if not trials:
        sys.exit(f"MIPROv2 spent {server.calls} calls before its first trial, and cannot afford one. Raise --budget.")
    best = compiled(trials)
    best.save(str(saved))
    return {
        "candidates": candidates,
        "trials": trials,
        "minibatch": minibatch,
        "demos": len(best.demos),
        "val_before": round(before / 100, 4),
        "val_after": round(best.score / 100, 4),
    }


def serve(task: Task, server: Server, saved: Path) -> None:
    """Answers Munshi's requests on stdin with the saved program."""
    configure(server)
    program = new_program(task)
    program.load(str(saved))
    for line in sys.stdin:
        request = json.loads(line)
        try:
            answer = answer_of(task, program(text=request["input"]))
        except AdapterParseError as error:
            answer = error.lm_response
        print(json.dumps({"id": request["id"], "answer": answer}), flush=True)
