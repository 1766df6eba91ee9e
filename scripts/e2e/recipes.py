"""Runs every command in docs/developer/recipes.md, on a real server. A weak model may fail a case, but none may error.

Usage: python recipes.py PATH_TO_MUNSHI MODEL OTHER_MODEL, with the server's address in OLLAMA_HOST
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return int(taken.getsockname()[1])


def main(munshi: Path, model: str, other_model: str) -> None:
    blocks = re.findall(r"^```sh\n(.*?)^```$", (DOCS / "developer/recipes.md").read_text(), re.MULTILINE | re.DOTALL)
    commands, port = "".join(blocks).splitlines(), str(free_port())
    names = {"MUNSHI_MODEL": model, "JUDGE": model, "OTHER_MODEL": other_model, "PORT": port}
    settings = {name: value for name, value in os.environ.items() if name != "MUNSHI_HOME"} | names
    settings["PATH"] = f"{munshi.parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(DOCS / "examples/recipes", folder, dirs_exist_ok=True)
        service = subprocess.Popen([sys.executable, "service.py", port], cwd=folder, stderr=subprocess.DEVNULL)
        try:
            for command in commands:
                print(f"\n$ {command}", flush=True)
                code = subprocess.run(["bash", "-c", command], cwd=folder, env=settings, check=False).returncode
                if code not in ([0, 1] if "judge check" in command else [0]):
                    sys.exit(f"that recipe exited {code}")
        finally:
            service.terminate()
    print(f"recipes: {len(commands)} commands ran")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3])
