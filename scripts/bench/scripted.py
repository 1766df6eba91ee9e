"""A scripted model behind Ollama's and OpenAI's routes, and a way to run `munshi optimize` against any server."""

import json
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: application/json"


@contextmanager
def serving(reply: Callable[[Json], str]) -> Iterator[str]:
    """Serves the model "scripted" on a free loopback port, and yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        # Buffered, so that headers and body leave together and no reply waits on an acknowledgement.
        wbufsize = -1

        def send(self, body: Json) -> None:
            data = json.dumps(body).encode()
            self.wfile.write(b"%s\r\ncontent-length: %d\r\n\r\n%s" % (HEAD, len(data), data))

        def do_GET(self) -> None:
            self.send({"version": "0.24.0", "models": [{"name": "scripted", "digest": "simulated"}]})

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            if self.path == "/api/show":
                self.send({})
                return
            message = {"role": "assistant", "content": reply(request)}
            if self.path == "/api/chat":
                self.send({"message": message, "done": True, "done_reason": "stop"})
            else:
                choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
                usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
                self.send({"id": "0", "created": 0, "model": "scripted", "choices": choices, "usage": usage})

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def optimize(munshi: str, url: str, prompt: str, cases: list[Json], budget: int, seed: int, *more: str) -> Json:
    """One search in a home of its own, and its JSON result."""
    home = Path(tempfile.mkdtemp())
    try:
        (home / "SOUL.md").write_text(prompt)
        (home / "cases").mkdir()
        (home / "cases/all.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
        flags = f"--model scripted --url {url} --target prompt --choices --no-cache --jobs 1 --json".split()
        command = [munshi, "optimize", "--home", str(home), f"--budget={budget}", f"--seed={seed}", *flags, *more]
        result: Json = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        return result
    finally:
        shutil.rmtree(home)
