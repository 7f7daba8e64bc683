"""Runs the commands that the README and docs/ show, and compares the output that they show.

Usage: manual.py SIM [--update] [PAGE...]    --update rewrites the output in the pages

Each page runs in a scratch folder with scenarios/, samples/, and the logs and measurements that pages name.
A block of `sh` is run, one of `console` holds `$ commands` with their output, and one of `yaml` with a
topology is read. Comments right above a block, which readers do not see, say more:

    <!-- file: NAME -->             saves the block
    <!-- first: COMMAND -->         runs before it
    <!-- output of: COMMAND -->     the block is what this prints
    <!-- shown: FILTER -->          the output is shown as it leaves this command
    <!-- not run: WHY -->           its flags are only looked up in --help, as those in the prose are
    <!-- not run with TEXT: WHY --> the same for those of its commands that have this text
"""

import argparse
import difflib
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from markdown import PAGES, ROOT, Block, blocks, prose

TESTS = ROOT / "tools/cli/tests"
# The status of a slow run is an answer, not a failure.
PRELUDE = """set -euo pipefail
source local_mpi.sh
sim() { command sim "$@" || { [[ $? == 3 ]] && [[ $1 == check ]]; }; }
"""
COMMON_LOG = "simulated_log.py 'NVIDIA H100 80GB HBM3' --topology hgx-h100 --nodes 2 -b 1K -e 1G -f 32"
# A command that is not marked must stay on this machine and in its folder.
PROGRAMS = {"sim", "cat", "cp", "dot", "echo", "export", "grep", "mpirun", "sed", "source"}
REACHES_OUT = re.compile(r"--(connect|listen|id-file|interface|host|hostfile|launch\w*)\b| -H |~|\$\(|`")


class Failure(Exception):
    pass


def commands_of(text: str) -> list[str]:
    lines = (re.sub(r"(^|\s+)#.*", "", line) for line in text.replace("\\\n", " ").splitlines())
    return [line for line in lines if line.strip()]


@functools.cache
def help_of(sim: Path, command: str) -> str:
    return subprocess.run([sim, *command.split(), "--help"], capture_output=True, text=True).stdout


def check_words(sim: Path, line: str) -> None:
    """Each flag of sim in a line is one that its command takes, and each script of ours exists."""
    for command, rest in re.findall(r"(?:^|[ /])sim ((?:validate )?[a-z]+)([^|>]*)", line):
        known = help_of(sim, command)
        if not known:
            raise Failure(f"there is no `sim {command}`")
        for flag in re.findall(r" (--?[a-z][\w-]*)", rest):
            if not re.search(rf"[ ,]{flag}(?![\w-])", known):
                raise Failure(f"`sim {command}` has no {flag}")
    for path in re.findall(r"(?:^| )((?:tools|scenarios|\.ci)/[\w/.-]+)", line):
        if not (ROOT / path).exists():
            raise Failure(f"there is no {path}")


class Scratch:
    """The folder in which the blocks of one page run, in order."""

    def __init__(self, sim: Path, folder: Path) -> None:
        self.sim, self.folder = sim, folder
        path = os.pathsep.join([str(sim.parent), str(TESTS), os.environ["PATH"]])
        self.environment = os.environ | {"PATH": path}
        shutil.copytree(ROOT / "scenarios", folder / "scenarios")
        shutil.copytree(TESTS / "samples", folder / "samples")
        for target in ("sockets", "kernels", "nccl"):  # They share a format, and only the first needs no GPU.
            shutil.copy(TESTS / "format1/measured.json", folder / f"{target}.json")
        shutil.copy(TESTS / "format1/profile.yaml", folder)

    def shell(self, command: str, text: str = "") -> str:
        arguments = ["bash", "-c", PRELUDE + command]
        done = subprocess.run(
            arguments, cwd=self.folder, env=self.environment, input=text, capture_output=True, text=True
        )
        if done.returncode != 0:
            raise Failure(f"`{command}` failed:\n{done.stderr}")
        return done.stdout

    def run_shown(self, command: str) -> str:
        programs = {part.split()[0] for part in re.split(r"[|;&]+", command) if part.strip()}
        if not programs <= PROGRAMS or REACHES_OUT.search(command):
            raise Failure(f"`{command}` may reach outside its folder; mark it with <!-- not run: WHY -->")
        if missing := [name for name in programs & {"dot", "mpirun"} if shutil.which(name) is None]:
            print(f"not run, for want of {missing[0]}: {command}")
            return ""
        if re.search(r"run\.log|logs/", command) and not (self.folder / "run.log").exists():
            self.shell(f"mkdir logs; {COMMON_LOG} | tee logs/all_reduce.log > run.log")
        return self.shell(command)

    def play(self, block: Block) -> str:
        """Returns the text that the block should have."""
        left_out, shown, text = [], "cat", block.text
        for name, value in block.notes:
            if name == "file":
                (self.folder / value).write_text(block.text)
            elif name == "first":
                self.shell(value)
            elif name == "output of":
                text = self.shell(value)
            elif name == "shown":
                shown = value
            elif name == "not run" or name.startswith("not run with "):
                left_out.append(name[len("not run with ") :])
            else:
                raise Failure(f"unknown note '{name}'")
        if block.language == "sh":
            for command in commands_of(block.text):
                check_words(self.sim, command)
                if not any(part in command for part in left_out):
                    self.run_shown(command)
        elif block.language == "console" and left_out:
            for command in re.findall(r"^\$ (.*)", block.text, re.MULTILINE):
                check_words(self.sim, command)
        elif block.language == "console":
            commands = re.findall(r"^\$ ((?:.*\\\n)*.*)\n", block.text, re.MULTILINE)
            outputs = (self.shell(shown, self.run_shown(commands_of(one)[0])) for one in commands)
            text = "".join(f"$ {one}\n{output}" for one, output in zip(commands, outputs, strict=True))
        elif block.language == "yaml" and re.search(r"^topology:", text, re.MULTILINE) and not left_out:
            self.shell("cat > snippet.yaml; sim run snippet.yaml --plan-only", text)
        elif block.language in ("bash", "shell") or re.search(r"^(\$ )?sim ", block.text, re.MULTILINE):
            raise Failure("commands belong in a block of `sh` or `console`")
        return text


def check_blocks(sim: Path, page: Path, update: bool) -> Iterator[str]:
    source, changes = page.read_text(), []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(sim, Path(folder))
        for block in blocks(page):
            try:
                if (text := scratch.play(block)) != block.text:
                    changes.append((block, text))
            except Failure as failure:
                yield f"{block.where}: {failure}"
    for block, text in reversed(changes):
        source = source[: block.span[0]] + text + source[block.span[1] :]
        if not update:
            difference = difflib.unified_diff(block.text.splitlines(), text.splitlines(), lineterm="", n=0)
            yield "\n".join(
                [f"{block.where}: the output differs; --update rewrites it", *list(difference)[2:]]
            )
    if update and changes:
        page.write_text(source)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def check_prose(sim: Path, page: Path) -> Iterator[str]:
    text, name = prose(page), page.relative_to(ROOT)
    for command in re.findall(r"^ +((?:\$ )?sim .*)", text, re.MULTILINE):
        yield f"{name}: `{command}` belongs in a block of `sh` that is not indented"
    for command in re.findall(r"`(sim [^`]*)`", text):
        try:
            check_words(sim, " ".join(command.split()))
        except Failure as failure:
            yield f"{name}: {failure}"
    for path, anchor in re.findall(r"\]\(([^:#)]*)(?:#([^)]*))?\)", text):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"{name}: the link to {path}#{anchor} leads nowhere"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sim", type=lambda text: Path(text).resolve())
    parser.add_argument("pages", type=lambda text: Path(text).resolve(), nargs="*", default=PAGES)
    parser.add_argument("--update", action="store_true")
    arguments = parser.parse_intermixed_args()
    failures = 0
    for page in arguments.pages:
        for failure in (
            *check_blocks(arguments.sim, page, arguments.update),
            *check_prose(arguments.sim, page),
        ):
            print(failure, flush=True)
            failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
