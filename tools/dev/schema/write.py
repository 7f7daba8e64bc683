#!/usr/bin/env python3
"""Writes the JSON Schemas into docs/schemas, or into the given folder."""

import json
import re
import sys
from pathlib import Path

from costs import PROFILE
from scenario import SCENARIO
from topology import TOPOLOGY
from values import DEFINITIONS, ROOT, Schema


def standing_alone(title: str, schema: Schema) -> Schema:
    """With the definitions that it needs, so that one file can be copied anywhere."""
    needed: dict[str, Schema] = {}
    unread = [schema]
    while unread:
        for name in re.findall(r'"#/definitions/(\w+)"', json.dumps(unread.pop())):
            if name not in needed:
                needed[name] = DEFINITIONS[name]
                unread.append(needed[name])
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": "Written by tools/dev/schema/write.py.",
        "title": title,
        **schema,
        "type": "object",
        "definitions": dict(sorted(needed.items())),
    }


def to_text(value: object, indent: str = "") -> str:
    """JSON with a line for each key of the user's, so that a change to one is a change of one line."""
    flat = json.dumps(value)
    if '"properties": ' not in flat and flat.count('"description": ') < 2:
        return flat
    inner = indent + "  "
    if isinstance(value, dict):
        entries = (f"{inner}{json.dumps(key)}: {to_text(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(entries) + f"\n{indent}}}"
    assert isinstance(value, list)
    return "[\n" + ",\n".join(inner + to_text(item, inner) for item in value) + f"\n{indent}]"


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "docs/schemas"
    for name, schema in (("scenario", SCENARIO), ("topology", TOPOLOGY), ("profile", PROFILE)):
        text = to_text(standing_alone(f"A collsim {name}, format 1", schema))
        (folder / f"{name}.schema.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
