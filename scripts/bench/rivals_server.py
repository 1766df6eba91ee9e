"""The one way from a rival to the model. It counts the calls, enforces the budget and stores the replies."""

import hashlib
import json
import os
import sys
import threading
import time
import urllib.error
import urllib.request
from http.client import HTTPException
from pathlib import Path

from scripted import Json

STUDENT_TOKENS = 128
PROPOSER_TOKENS = 400
TIMEOUT_SECONDS = 1800


def write_atomically(path: Path, text: str) -> None:
    temporary = path.with_suffix(f".{os.getpid()}.tmp")
    temporary.write_text(text)
    temporary.replace(path)


class Server:
    """Each distinct request counts as one call, even if an earlier run stored its reply.

    A resumed search therefore makes the same decisions and reports the same count as an uninterrupted one.
    Failures raise SystemExit, because both rivals catch any Exception and would score it as a wrong answer.
    """

    def __init__(self, url: str, model: str, folder: Path, limit: int) -> None:
        self.endpoint = url.rstrip("/").removesuffix("/v1") + "/v1/chat/completions"
        self.model = model
        self.folder = folder
        self.limit = limit
        self.replies: dict[str, Json] = {}
        self.replayed_seconds = 0.0
        self.lock = threading.Lock()
        self.request_locks: dict[str, threading.Lock] = {}
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        folder.mkdir(parents=True, exist_ok=True)

    @property
    def calls(self) -> int:
        return len(self.request_locks)

    def total(self, key: str) -> int:
        return sum(reply.get(key, 0) for reply in self.replies.values())

    def chat(
        self, messages: list[Json], schema: Json | None, max_tokens: int, temperature: float = 0, seed: int = 0
    ) -> str:
        request: Json = {
            "model": self.model,
            "messages": messages,
            "max_tokens": max_tokens,
            "temperature": temperature,
            "seed": seed,
            "presence_penalty": 0,
            "frequency_penalty": 0,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        if schema:
            request["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        key = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        with self.lock:
            if key not in self.request_locks and self.calls >= self.limit:
                sys.exit(f"The search needs more than {self.limit} calls. Raise --budget.")
            request_lock = self.request_locks.setdefault(key, threading.Lock())
        # DSPy sends a slow request a second time. The copy waits here for the first one's reply.
        with request_lock:
            if key not in self.replies:
                self.replies[key] = self.stored_or_sent(self.folder / f"{key}.json", request)
            return str(self.replies[key]["text"])

    def stored_or_sent(self, path: Path, request: Json) -> Json:
        if path.exists():
            stored: Json = json.loads(path.read_text())
            self.replayed_seconds += stored["seconds"]
            return stored
        started = time.monotonic()
        reply = {**self.send(request), "seconds": time.monotonic() - started, "request": request}
        write_atomically(path, json.dumps(reply))
        print(f"call {self.calls}, {reply['seconds']:.1f} s: {reply['text'][:70]!r}", file=sys.stderr)
        return reply

    def send(self, request: Json) -> Json:
        post = urllib.request.Request(self.endpoint, json.dumps(request).encode(), {"content-type": "application/json"})
        try:
            with self.opener.open(post, timeout=TIMEOUT_SECONDS) as response:
                body = json.load(response)
            choice, usage = body["choices"][0], body.get("usage") or {}
            return {
                "text": choice["message"]["content"] or "",
                "cut_off": choice.get("finish_reason") == "length",
                "prompt_tokens": usage.get("prompt_tokens", 0),
                "completion_tokens": usage.get("completion_tokens", 0),
            }
        except urllib.error.HTTPError as error:
            detail = error.read().decode(errors="replace")
            if error.code == 400 and "context" in detail:
                # A candidate that outgrows the context scores nothing, and the search goes on.
                return {"text": "", "too_long": True}
            sys.exit(f"{self.endpoint} answered {error.code}: {detail[:300]}\nRun the same command again to resume.")
        except (OSError, HTTPException, ValueError, LookupError) as error:
            sys.exit(f"{self.endpoint} failed: {error!r}\nRun the same command again to resume.")
