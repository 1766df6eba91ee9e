"""Holds the README and docs/ to what the binary does. No model is used.

Each page's `console` blocks run in order, in a new folder, and must print what is shown; a `…` stands for any text.
Every other `munshi …` command must at least be one that Munshi takes, and every link must lead somewhere.

Usage: python manual.py PATH_TO_MUNSHI
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def shell(line: str, folder: Path, binaries: Path) -> subprocess.CompletedProcess[str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MUNSHI_", "OLLAMA_"))}
    # Munshi refuses that address unasked, so a command that wants a model fails without reaching for one.
    settings = inherited | {"PATH": f"{binaries}{os.pathsep}{os.environ['PATH']}", "OLLAMA_HOST": "model.invalid"}
    return subprocess.run(["bash", "-c", line], cwd=folder, env=settings, capture_output=True, text=True, check=False)


def misprinted(session: str, folder: Path, binaries: Path) -> list[str]:
    problems, exports = [], ""
    for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        exports += f"{line}\n" if line.startswith(("export ", "unset ")) else ""
        ran, stated = shell(exports + line, folder, binaries), re.search(r"# exits (\d)", line)
        pattern = ".*".join(re.escape(part.strip("\n")) for part in shown.split("…")) if shown else ".*"
        if ran.returncode != int(stated[1] if stated else 0) or not re.fullmatch(pattern, ran.stdout.strip(), re.DOTALL):
            problems.append(f"`{line}` exited {ran.returncode}, and printed:\n{ran.stdout}{ran.stderr}")
    return problems


def unknown(text: str, folder: Path, binaries: Path) -> list[str]:
    listed = [line for kind, block in BLOCK.findall(text) if kind == "sh" for line in block.splitlines()]
    quoted = re.findall(r"`(munshi [^`]*)`", BLOCK.sub("", text).replace("\n", " "))
    commands = [re.split(r" +[#>…]", line)[0] for line in listed + quoted if line.startswith("munshi ")]
    # Help is given only if all that comes before it is understood.
    return [f"`{line}` is not understood" for line in commands if shell(f"{line} --help", folder, binaries).returncode]


def dead_links(page: Path, text: str) -> list[str]:
    def leads_somewhere(link: str) -> bool:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not anchor or not target.exists():
            return target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        return anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = re.findall(r"\]\((?!https:)(.*?)\)", text)
    return [f"the link {link} leads nowhere" for link in links if not leads_somewhere(link)]


def problems_of(page: Path, text: str, binaries: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        folder, sessions = Path(name), [block for kind, block in BLOCK.findall(text) if kind == "console"]
        shell("munshi init", folder, binaries).check_returncode()
        shutil.copytree(ROOT / "docs/examples", folder / "docs/examples", ignore=shutil.ignore_patterns(".*"))
        return misprinted("".join(sessions), folder, binaries) + unknown(text, folder, binaries) + dead_links(page, text)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        binaries = Path(name)
        pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/developer/*.md")), *sorted(ROOT.glob("docs/owner/*.md"))]
        (binaries / "munshi").symlink_to(Path(sys.argv[1]).resolve())
        planted = "```console\n$ munshi tax 100 --rate 5\n₹6…\n$ munshi tax\n```\n`munshi eval --fast` [a](#b)\n"
        assert len(problems_of(pages[0], planted, binaries)) == 4
        problems = [f"{page.name}: {it}" for page in pages for it in problems_of(page, page.read_text(), binaries)]
    if problems:
        sys.exit("\n".join(problems))
    print(f"manual: {len(pages)} pages hold")


if __name__ == "__main__":
    main()
