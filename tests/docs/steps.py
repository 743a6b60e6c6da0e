#!/usr/bin/env python3
"""Prints a page's steps, as calls of the functions in `session`.

Each command of a shell block is a step. So is any other block that starts with a file's name in a comment,
which is saved under that name.
"""

import re
import shlex
import subprocess
import sys
import textwrap
import tomllib
from collections.abc import Iterator
from pathlib import Path

LISTED = Path(__file__).with_name("commands.toml")
SHELLS = {"sh", "bash", "zsh", "shell", "console", "shell-session"}
BLOCK = re.compile(
    r"^ *(?P<fence>```+|~~~+) *(?P<language>[\w-]*).*\n(?P<text>(?:.*\n)*?) *(?P=fence) *$", re.M
)
FILE_NAME = re.compile(r"(?:#|//|/\*) (?P<name>[\w~.][\w./-]*\.\w+)(?: \*/)?\n")


def is_whole(command: str) -> bool:
    """Whether the shell would run it without asking for another line."""
    parsed = subprocess.run(["bash", "-n"], input=command, text=True, capture_output=True)
    return not parsed.stderr and not command.endswith("\\")


def commands(text: str, first_line: int) -> Iterator[tuple[int, str]]:
    """Each command, with the number of its first line."""
    lines: list[str] = []
    for number, line in enumerate(text.splitlines(), first_line):
        lines.append(line)
        command = "\n".join(lines)
        if is_whole(command):
            if command.strip():
                yield number + 1 - len(lines), command
            lines = []
    if lines:
        raise SystemExit(f"the shell cannot parse the command that starts with {lines[0]!r}")


def steps(page: str) -> Iterator[list[str]]:
    markdown = Path(page).read_text()
    listed: dict[str, dict[str, str]] = tomllib.loads(LISTED.read_text()).get(page, {})
    unused = set(listed)
    for block in BLOCK.finditer(markdown):
        first_line = markdown.count("\n", 0, block.start("text")) + 1
        text = textwrap.dedent(block["text"])
        if block["language"] in SHELLS:
            for line, command in commands(text, first_line):
                # As the list has it: the first line, without its comment.
                key = re.sub(r"\s+(#.*|\\)$", "", command.splitlines()[0])
                unused.discard(key)
                [(function, argument)] = listed.get(key, {"run": ""}).items()
                yield [function, f"{page}:{line}", command, argument]
        elif file := FILE_NAME.match(text):
            yield ["save", f"{page}:{first_line}", file["name"], text]
    if unused:
        raise SystemExit(f"{LISTED} lists commands that {page} does not have: {sorted(unused)}")


if __name__ == "__main__":
    for step in steps(sys.argv[1]):
        print(shlex.join(step))
