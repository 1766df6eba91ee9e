"""A task's prompt and cases, and the metric that guides a rival's search. Munshi itself scores the holdout."""

import json
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from scripted import Json


@dataclass(frozen=True)
class Task:
    prompt: str
    train: list[Json]
    val: list[Json]
    # Empty unless the reply is constrained to a label.
    labels: list[str]

    @staticmethod
    def load(stem: Path, choices: bool) -> "Task":
        cases = [json.loads(line) for line in Path(f"{stem}.jsonl").read_text().split("\n") if line.strip()]
        train, val = ([case for case in cases if case.get("split") == split] for split in ["train", "val"])
        if not train or not val:
            raise ValueError("it needs both train and val cases")
        if choices and not all(isinstance(case["expect"], str) for case in cases):
            raise ValueError("--choices needs every `expect` to be a label")
        labels = sorted({case["expect"] for case in cases}) if choices else []
        return Task(Path(f"{stem}.md").read_text(), train, val, labels)

    @property
    def expects_objects(self) -> bool:
        return isinstance(self.train[0]["expect"], dict)

    @property
    def schema(self) -> Json | None:
        """The constraint that Munshi puts on its own student's reply."""
        if self.labels:
            label = {"type": "string", "enum": self.labels}
            return {
                "type": "object",
                "properties": {"label": label},
                "required": ["label"],
                "additionalProperties": False,
            }
        return {"type": "object"} if self.expects_objects else None


def without_nulls(expect: Any) -> Any:
    """The ideal answer. In `expect`, a null stands for a field that must be absent."""
    if not isinstance(expect, dict):
        return expect
    return {key: without_nulls(value) for key, value in expect.items() if value is not None}


def shown(value: Any) -> str:
    if value is None:
        return "nothing"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def agrees(expect: Any, answer: Any) -> bool:
    if expect is None or answer is None:
        return expect is answer
    expected, given = (unicodedata.normalize("NFC", shown(value).strip().lower()) for value in [expect, answer])
    if type(expect) not in (int, float):
        return expected == given
    try:
        return Decimal(expected) == Decimal(given)
    except InvalidOperation:
        return False


def fields(expect: Any, answer: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The path, expected value and given value of each field. A label or a string is one field."""
    if not isinstance(expect, dict):
        yield path or "answer", expect, answer
        return
    for key, value in expect.items():
        given = answer.get(key) if isinstance(answer, dict) else None
        yield from fields(value, given, f"{path}.{key}" if path else key)


def grade(expect: Any, answer: Any) -> tuple[float, str]:
    """The share of the fields that are right, and feedback that names each wrong one."""
    correction = f"The correct answer is: {shown(without_nulls(expect))}"
    if isinstance(expect, dict) and not isinstance(answer, dict):
        return 0.0, f"The response is not a JSON object. {correction}"
    compared = list(fields(expect, answer))
    misses = [
        f"{path}: expected {shown(expected)}, got {shown(given)}"
        for path, expected, given in compared
        if not agrees(expected, given)
    ]
    if not misses:
        return 1.0, "The response is correct."
    return 1 - len(misses) / len(compared), f"The response is wrong ({'; '.join(misses)}). {correction}"
