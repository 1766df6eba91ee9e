"""A simulated sorting task: eight labels, a student, and a weak reflector."""

import hashlib
import json
import re
from dataclasses import dataclass

from scripted import Json

LABELS = [f"kind_{letter}" for letter in "abcdefgh"]
SEED_PROMPT = f"Classify the message. Labels: {', '.join(LABELS)}.\n"


def chance(*parts: object) -> float:
    """A number from 0 to 1 that depends only on its arguments."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=8).digest()) / 2**64


def cases(holdout: int) -> list[Json]:
    splits = ["train"] * 40 + ["val"] * 40 + ["holdout"] * holdout
    return [
        {"id": f"c{number}", "split": split, "input": f"message {number}", "expect": LABELS[number % len(LABELS)]}
        for number, split in enumerate(splits)
    ]


@dataclass
class World:
    """With `flat`, a prompt's accuracy is the first figure for the seed and the second for any other, and each
    prompt passes cases independently: the worst case for mistaking luck. Otherwise a useful line about a label
    lifts that label from 35% to 80%, the reflector's lines are useful 7 times in 10, and any change of prompt
    redraws a fifth of the cases."""

    seed: int
    flat: tuple[float, float] | None = None

    def answer(self, prompt: str, message: str) -> str:
        number = int(message.split()[1])
        label = LABELS[number % len(LABELS)]
        if self.flat:
            passes = chance(self.seed, prompt, number) < self.flat[prompt != SEED_PROMPT]
        else:
            redrawn = chance(self.seed, "redraw", prompt, number) < 0.2
            passes = chance(self.seed, prompt if redrawn else "", number) < (
                0.8 if f"useful on {label}" in prompt else 0.35
            )
        return label if passes else LABELS[(number + 1) % len(LABELS)]

    def holdout_score(self, prompt: str, all_cases: list[Json]) -> int:
        holdout = [case for case in all_cases if case["split"] == "holdout"]
        return sum(self.answer(prompt, case["input"]) == case["expect"] for case in holdout)

    def line(self, label: str, request: object) -> str:
        draw = chance(self.seed, request, label)
        return f"{'useful' if draw < 0.7 else 'vague'} on {label}, wording {chr(97 + int(draw * 1e6) % 26)}"

    def reply(self, request: Json) -> str:
        """Serves both optimisers. Either one gets a line for each label whose cases it shows the reflector."""
        messages = [message["content"] for message in request["messages"]]
        fields = request.get("format", {}).get("properties", {})
        if "label" in fields:
            return json.dumps({"label": self.answer(messages[0], messages[-1])})
        asked = messages[-1]
        shown = [LABELS[int(number) % len(LABELS)] for number in re.findall(r"message (\d+)", asked)]
        lines = [self.line(label, request) for label in dict.fromkeys(shown or re.findall(r"Label: (\w+)", asked))]
        if "diagnosis" not in fields:
            return "\n".join(["```", asked.split("```")[1].strip(), *lines, "```"])
        if "Rewrite the whole" in asked:
            lines.insert(0, asked.removeprefix("Instructions:\n").split("\n\nInput:")[0])
        return json.dumps({"diagnosis": "simulated", "text": "\n".join(lines)})
