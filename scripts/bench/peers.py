"""Scores a file of cases with another harness, for overhead.py, and prints how many passed.

Usage: peers.py bare|gepa|inspect-ai URL HOME

Each peer imports only what it needs, since start-up is part of what is measured.
"""

import json
import os
import sys
from contextlib import redirect_stdout
from importlib import import_module

Cases = list[dict[str, str]]


def bare(url: str, prompt: str, cases: Cases) -> int:
    """The least that Python can do: one kept-alive connection, and nothing recorded."""
    connection, passed = import_module("http.client").HTTPConnection(url.removeprefix("http://")), 0
    for case in cases:
        messages = [{"role": "system", "content": prompt}, {"role": "user", "content": case["input"]}]
        connection.request("POST", "/api/chat", json.dumps({"model": "scripted", "messages": messages}).encode())
        passed += json.load(connection.getresponse())["message"]["content"] == case["expect"]
    return passed


def gepa(url: str, prompt: str, cases: Cases) -> int:
    # Without the last, litellm fetches a price list when it is imported.
    os.environ.update(OPENAI_API_BASE=f"{url}/v1", OPENAI_API_KEY="none", LITELLM_LOCAL_MODEL_COST_MAP="True")
    module = import_module("gepa.adapters.default_adapter.default_adapter")
    batch = [{"input": case["input"], "answer": case["expect"], "additional_context": {}} for case in cases]
    adapter = module.DefaultAdapter("openai/scripted", max_litellm_workers=4)
    return int(sum(adapter.evaluate(batch, {"prompt": prompt}).scores))


def inspect_ai(url: str, prompt: str, cases: Cases) -> int:
    os.environ.update(LOCAL_BASE_URL=f"{url}/v1", LOCAL_API_KEY="none")
    core, dataset, solver, scorer = (import_module(f"inspect_ai{part}") for part in ["", ".dataset", ".solver", ".scorer"])
    samples = [dataset.Sample(input=case["input"], target=case["expect"]) for case in cases]
    task = core.Task(samples, solver=[solver.system_message(prompt), solver.generate()], scorer=scorer.match())
    [log] = core.eval(task, model="openai-api/local/scripted", max_connections=4, display="none")
    return round(float(log.results.scores[0].metrics["accuracy"].value) * len(cases))


if __name__ == "__main__":
    name, server, home = sys.argv[1:]
    os.chdir(home)
    with open("SOUL.md") as soul, open("cases/all.jsonl") as lines:
        peer = {"bare": bare, "gepa": gepa, "inspect-ai": inspect_ai}[name]
        with redirect_stdout(sys.stderr):
            passed = peer(server, soul.read(), [json.loads(line) for line in lines])
        print(json.dumps({"correct": passed}))
