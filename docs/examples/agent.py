"""A tiny agent for `--target cmd:`. It sorts a message by the `word -> label` lines of its prompt."""

import json
import re
import sys

for line in sys.stdin:
    request = json.loads(line)
    rules = re.findall(r"(\w+) -> (\w+)", request["prompt"])
    labels = [label for word, label in rules if word in request["input"].lower()]
    reply = {
        "id": request["id"],
        "answer": labels[0] if labels else "unknown",
        "trace": [{"tool": "find_rule", "text": f"{len(labels)} of {len(rules)} rules apply"}],
    }
    print(json.dumps(reply), flush=True)
