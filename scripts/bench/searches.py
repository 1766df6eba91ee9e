"""Munshi's search on several tasks, with each winner and the plain baseline scored once on the whole holdout.

A task is a seed prompt NAME.md and its cases NAME.jsonl. Add :choices to one whose answers are labels. Each gets a
home under OUT, so a run that is stopped resumes from its cache. `rivals.py` runs other optimisers on the same files.

Usage: searches.py PATH_TO_MUNSHI OUT TASK[:choices]... [-- FLAGS THAT NAME THE MODEL AND ITS SERVER]
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from scripted import Json

BUDGET = 300


def once(result: Path, command: list[str]) -> Json:
    """The command's JSON. It is kept, so that running this script again takes no second look at a holdout."""
    if not result.exists():
        ran = subprocess.run([*command, "--json"], stdout=subprocess.PIPE, text=True, check=False)
        if ran.returncode != 0:
            sys.exit(f"`{' '.join(command)}` exited {ran.returncode}")
        result.write_text(ran.stdout)
    kept: Json = json.loads(result.read_text())
    return kept


def fixed_examples(search: Json, seed: Path, variant: Path) -> bool:
    """Writes the plain baseline that the search opened with, if there was one."""
    blocks = [attempt["text"] for attempt in search["attempts"][:1] if attempt["edit"] == "fixed_examples"]
    if blocks:
        variant.write_text(f"{seed.read_text().rstrip()}\n\n{blocks[0]}\n")
    return bool(blocks)


def measure(munshi: str, out: Path, task: str, model_flags: list[str]) -> Json:
    source = Path(task.removesuffix(":choices"))
    home = (out / source.name).resolve()
    (home / "cases").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(f"{source}.md", home / "SOUL.md")
    shutil.copyfile(f"{source}.jsonl", home / f"cases/{source.name}.jsonl")
    choices = ["--choices"] if task.endswith(":choices") else []
    flags = ["--home", str(home), "--target", "prompt", *choices, *model_flags]

    search = [munshi, "optimize", "--sequential", "--budget", str(BUDGET), "--seed", "0"]
    found = once(home / "search.json", [*search, *flags])
    row = {"task": source.name, "calls": found["search"]["spent"], "val": found["worth"]}

    def on_the_holdout(name: str, variant: Path) -> int:
        command = [munshi, "eval", "--variant", str(variant), "--split", "holdout", *flags]
        return int(once(home / f"{name}.json", command)["correct"])

    if proposal := found["proposal"]:
        # A sequential gate stops once its verdict is clear, and so has not scored the whole holdout.
        row |= {"verdict": proposal["verdict"], "winner": on_the_holdout("winner", home / proposal["path"])}
    # This comes after the gate, which would otherwise test the winner as the holdout's second variant.
    if fixed_examples(found["search"], home / "SOUL.md", home / "fixed.md"):
        row["fixed_examples"] = on_the_holdout("fixed", home / "fixed.md")
    return row


def main(words: list[str]) -> None:
    end = words.index("--") if "--" in words else len(words)
    match words[:end]:
        case [munshi, out, *tasks] if tasks:
            for task in tasks:
                print(json.dumps(measure(munshi, Path(out), task, words[end + 1 :])), flush=True)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
