"""The kinds of value that sim reads, as pieces of JSON Schema (draft 7).

Upper limits, and rules between keys, are left to sim: a schema must not flag what sim accepts.
"""

import re
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

ROOT = Path(__file__).resolve().parents[3]
DEFINITIONS: dict[str, Schema] = {}


def ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def define(name: str, schema: Schema) -> Schema:
    DEFINITIONS[name] = schema
    return ref(name)


def described(schema: Schema, description: str) -> Schema:
    return {"description": description, **schema}


def keys(**entries: tuple[Schema, str]) -> Schema:
    """A map with these keys and no other. sim takes nothing at all for an empty map."""
    properties = {key: described(*entry) for key, entry in entries.items()}
    return {"type": ["object", "null"], "properties": properties, "additionalProperties": False}


def named(value: Schema) -> Schema:
    """A map whose keys the user chooses."""
    return {"type": ["object", "null"], "additionalProperties": value}


def either(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def one_or_more(item: Schema) -> Schema:
    return either(list_of(item), item)


def whole(least: int = 1) -> Schema:
    return {"type": "integer", "minimum": least}


def number(least: float = 0) -> Schema:
    return {"type": "number", "minimum": least}


def matching(pattern: str, *examples: str) -> Schema:
    return {
        "type": "string",
        "pattern": f"^(?:{pattern})$",
        "patternErrorMessage": "Expected a value such as " + ", ".join(examples),
        "examples": list(examples),
    }


def words(listed: str) -> Schema:
    """Editors offer these. Like sim, the pattern ignores letter case, '-', '_' and spaces."""

    def loosely(word: str) -> str:
        letters = re.sub("[-_]", "", word)
        return "[-_ ]?".join(f"[{c.upper()}{c}]" if c.isalpha() else c for c in letters)

    names = listed.split()
    pattern = "^(?:" + "|".join(map(loosely, names)) + ")$"
    message = "Expected one of " + ", ".join(names)
    return either({"enum": names}, {"type": "string", "pattern": pattern, "patternErrorMessage": message})


DECIMAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
PREFIX = "(?:[kKmMgGtT][iI]?)?"

ANYTHING: Schema = {}
PATH: Schema = {"type": "string"}
TEXT: Schema = {"type": ["string", "number"]}
NONE: Schema = {"type": "string", "pattern": "^(?:none|None|NONE)$", "examples": ["none"]}
FORMAT = ({"const": 1}, "The version of this format")

SWITCH = define(
    "boolean",
    either(
        {"type": "boolean"},
        {"type": "integer", "minimum": 0, "maximum": 1},
        {
            "type": "string",
            "pattern": "^(?:[Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn][Oo]|[Oo](?:n|N|ff|FF))$",
        },
    ),
)
SIZE = define(
    "size", either(whole(0), matching(f"{DECIMAL} *(?:{PREFIX}B?|[kKmMgGtT]ib)", "64KiB", "8G", "1.5GB"))
)
RATE = define("rate", matching(f"{DECIMAL} *{PREFIX}(?:b|bit|B)(?:/s|/sec|ps)", "400Gb/s", "50GB/s"))
TIME = define("time", matching(f"{DECIMAL} *[pnuµμm]?s", "250ns", "4.5us", "1ms"))
SHARE = define("share", either(RATE, matching(f"{DECIMAL} *%", "50%")))
PCIE = define(
    "pcie", matching("[Gg][Ee][Nn] *[0-9]+(?: *[Xx] *[0-9]+)?|[Xx] *[0-9]+", "gen5 x16", "gen4", "x8")
)
RANGE = "[0-9]+(?: *- *[0-9]+)?"
RANGES = define("ranges", one_or_more(either(whole(0), matching(f"{RANGE}(?: *, *{RANGE})*", "0-15"))))
NODES = define("nodes", one_or_more(TEXT))  # Ranges, or the host names of Slurm's file.
NETWORK_KIND = define("network_kind", words("infiniband roce efa slingshot tcp tcpx tcpxo"))
EXECUTOR = define("executor", words("nccl kernels threads"))
