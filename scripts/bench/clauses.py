"""Scores the `clause` task on LegalBench's CUAD files, which say yes or no to one kind of clause each.

A clause is right if Munshi gives it the file's topic exactly when the answer is yes.

Usage: clauses.py PATH_TO_MUNSHI FOLDER_OF_TSV_FILES [FLAGS THAT NAME THE MODEL]
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

TOPICS = {
    "expiration_date": "term",
    "renewal_term": "renewal",
    "notice_period_to_terminate_renewal": "notice",
    "exclusivity": "exclusivity",
    "minimum_commitment": "minimum_purchase",
    "liquidated_damages": "penalty",
    "cap_on_liability": "liability",
    "governing_law": "governing_law",
}


def main(munshi: str, folder: str, *flags: str) -> None:
    clauses = {}
    for kind, topic in TOPICS.items():
        with (Path(folder) / f"cuad_{kind}.tsv").open(newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                clauses[f"{kind}-{row['index']}"] = (row["text"], topic, row["answer"] == "Yes")
    with tempfile.TemporaryDirectory() as home:
        cases = [{"id": id, "task": "clause", "split": "val", "input": it[0], "expect": it[1]} for id, it in clauses.items()]
        (Path(home) / "cuad.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
        command = [munshi, "eval", "--json", "--home", home, "--cases", f"{home}/cuad.jsonl", *flags]
        rows = json.loads(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout)["rows"]
    counts: Counter[str] = Counter()
    for row in rows:
        is_yes = clauses[row["id"]][2]
        answer = "yes" if is_yes else "no"
        counts.update({answer: 1, f"{answer}, and right": (row["outcome"] == "pass") == is_yes})
    print(json.dumps(counts))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
