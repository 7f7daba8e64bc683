"""The pages of the manual, and the fenced blocks in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

FENCED = re.compile(
    r"^(?P<notes>(?:<!--.*-->\n)*)```(?P<language>\w*)\n(?P<text>(?:.*\n)*?)```$", re.MULTILINE
)


@dataclass
class Block:
    where: str
    language: str
    text: str
    span: tuple[int, int]  # of the text in its page
    notes: list[tuple[str, str]]  # from the lines `<!-- name: value -->` right above it


def blocks(page: Path) -> Iterator[Block]:
    source = page.read_text()
    for found in FENCED.finditer(source):
        line = source.count("\n", 0, found.start("text"))
        notes = re.findall(r"<!-- *([^:\n]*): *(.*?) *-->", found["notes"])
        where = f"{page.relative_to(ROOT)}:{line}"
        yield Block(where, found["language"], found["text"], found.span("text"), notes)


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())
