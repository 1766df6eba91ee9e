"""Runs DSPy's MIPROv2 or the `gepa` package with the same model, cases and budget as `munshi optimize`.

Munshi then scores the result once on the holdout, and one line of JSON is printed. Run the same command again to
resume a run that was killed, or to score one that was made with --no-holdout.

    pip install dspy==3.5.1 optuna==5.1.0 gepa==0.1.4
    rivals.py mipro --munshi PATH --url http://127.0.0.1:8080 --model NAME --task tasks/NAME --out FOLDER
"""

import argparse
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

from rivals_server import STUDENT_TOKENS, TIMEOUT_SECONDS, Server, write_atomically
from rivals_task import Task
from scripted import Json

PACKAGES = {"mipro": "dspy", "gepa": "gepa"}
SAVED_FILES = {"mipro": "program.json", "gepa": "prompt.md"}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rival", choices=PACKAGES)
    parser.add_argument("--munshi", required=True, help="the munshi program")
    parser.add_argument("--url", required=True, help="an OpenAI-compatible server on loopback")
    parser.add_argument("--model", required=True, help="the student, which also proposes the prompts")
    parser.add_argument("--task", required=True, type=Path, help="TASK.md is the seed prompt, and TASK.jsonl the cases")
    parser.add_argument("--choices", action="store_true", help="constrain the reply to the expected labels")
    parser.add_argument("--budget", type=int, default=300, help="model calls; a search may go 10%% over (default: 300)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", required=True, type=Path, help="a folder for this run alone")
    parser.add_argument("--no-holdout", action="store_true", help="stop after the search")
    parser.add_argument(
        "--jobs",
        type=int,
        choices=range(1, 5),
        default=1,
        help="requests in flight, for MIPROv2 and the holdout; each server slot reads the demos anew (default: 1)",
    )
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if urlsplit(args.url).hostname not in ("127.0.0.1", "localhost", "::1"):
        parser.error("--url must be on loopback, such as http://127.0.0.1:8080")
    if not shutil.which(args.munshi):
        parser.error(f"--munshi: cannot run {args.munshi}")
    args.task, args.out = args.task.absolute(), args.out.absolute()
    return args


def keep_dspy_local(out: Path) -> None:
    """Stops DSPy from fetching its price list and from writing to the user's home. It sends no telemetry."""
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["DSPY_CACHEDIR"] = str(out / "dspy-cache")


def claim_folder(args: argparse.Namespace) -> None:
    """Refuses a folder that holds another run, whose stored result would be reported as this one's."""
    task_files = b"".join(Path(f"{args.task}{suffix}").read_bytes() for suffix in [".md", ".jsonl"])
    settings = {key: getattr(args, key) for key in ["rival", "model", "choices", "budget", "seed"]}
    settings["task_hash"] = hashlib.sha256(task_files).hexdigest()
    path = args.out / "settings.json"
    if path.exists() and json.loads(path.read_text()) != settings:
        sys.exit(f"{path} describes a different run. Choose another --out.")
    args.out.mkdir(parents=True, exist_ok=True)
    write_atomically(path, json.dumps(settings))


def search(args: argparse.Namespace, task: Task, saved: Path) -> Json:
    server = Server(args.url, args.model, args.out / "replies", limit=args.budget * 11 // 10)
    started = time.monotonic()
    with redirect_stdout(sys.stderr):
        # Imported here, so that each rival runs without the other installed.
        if args.rival == "mipro":
            import rivals_mipro

            found = rivals_mipro.search(task, server, args.budget, args.seed, saved, args.jobs)
        else:
            import rivals_gepa

            found = rivals_gepa.search(task, server, args.budget, args.seed, saved)
    return {
        "rival": args.rival,
        "version": version(PACKAGES[args.rival]),
        "task": args.task.name,
        "seed": args.seed,
        "calls": server.calls,
        "seconds": round(time.monotonic() - started + server.replayed_seconds, 1),
        **{key: server.total(key) for key in ["prompt_tokens", "completion_tokens", "cut_off", "too_long"]},
        **found,
    }


def score_holdout(args: argparse.Namespace, saved: Path) -> Json:
    command = [args.munshi, "eval", "--split=holdout", "--json", f"--home={args.out}", f"--cases={args.task}.jsonl"]
    command += ["--api=openai", f"--url={args.url}", f"--model={args.model}"]
    command += [f"--jobs={args.jobs}", f"--timeout={TIMEOUT_SECONDS}"]
    if args.rival == "mipro":
        # The program ignores the variant, but Munshi needs one.
        program = shlex.join([sys.executable, *sys.argv, "--serve"])
        command += [f"--target=cmd:{program}", f"--variant={args.task}.md"]
    else:
        command += ["--target=prompt", f"--variant={saved}", f"--max-tokens={STUDENT_TOKENS}"]
        command += ["--choices"] if args.choices else []
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    report = json.loads(done.stdout or "{}")
    if "total" not in report:
        sys.exit(f"munshi eval exited {done.returncode} without a score. The search's result is kept in {saved}.")
    return {"holdout_correct": report["correct"], "holdout_total": report["total"], "errors": report["errors"]}


def main() -> None:
    args = arguments()
    try:
        task = Task.load(args.task, args.choices)
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot read the task {args.task}: {error}")
    keep_dspy_local(args.out)
    saved = args.out / SAVED_FILES[args.rival]
    if args.serve:
        import rivals_mipro

        rivals_mipro.serve(task, Server(args.url, args.model, args.out / "holdout-replies", sys.maxsize), saved)
        return

    claim_folder(args)
    result_file = args.out / "result.json"
    result = json.loads(result_file.read_text()) if result_file.exists() else search(args, task, saved)
    write_atomically(result_file, json.dumps(result))
    # A score stands unless a failure of the set-up left some cases unanswered.
    if not args.no_holdout and result.get("errors") != 0:
        result |= score_holdout(args, saved)
        write_atomically(result_file, json.dumps(result))
    print(json.dumps(result))


if __name__ == "__main__":
    main()
