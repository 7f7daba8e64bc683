"""Turns Python's objects into the values that the library reads, as it would read them from YAML."""

import numbers
import os
from collections.abc import Iterable, Mapping

from collsim._core import DEEPEST_NESTING, MOST_VALUES, Kind, Value
from collsim._errors import InputError

POSITIONAL = ("scenario", "topology", "logs")


def to_arguments(arguments: Mapping[str, object]) -> Value:
    """Make one map of them all. As in `sim`, messages name an argument by its flag, if it has one."""
    values = Value(Kind.map, "", "", b"")
    for name, thing in arguments.items():
        values.put(name, _to_value(thing, "" if name in POSITIONAL else "--" + name.replace("_", "-")))
    return values


def _to_value(whole: object, flag: str) -> Value:
    count = 0

    def convert(thing: object, key: str, depth: int) -> Value:
        nonlocal count
        count += 1
        if depth > DEEPEST_NESTING or count > MOST_VALUES:
            limits = f"{DEEPEST_NESTING} levels or {MOST_VALUES} values"
            raise InputError(f"{flag or 'the scenario'} is past the limit of {limits}")
        if thing is None:
            return Value(Kind.null, flag, key, b"")
        if (text := _text_of(thing)) is not None:
            return Value(Kind.scalar, flag, key, os.fsencode(text))
        if isinstance(thing, Mapping):
            value = Value(Kind.map, flag, key, b"")
            for name, entry in thing.items():
                value.put(str(name), convert(entry, f"{key}.{name}" if key else str(name), depth + 1))
            return value
        if getattr(thing, "ndim", None) == 0 and hasattr(thing, "item"):  # such as numpy's booleans
            return convert(thing.item(), key, depth + 1)
        # A set has no order, and the same input must give the same output.
        if isinstance(thing, Iterable) and not isinstance(thing, bytes | bytearray | set | frozenset):
            value = Value(Kind.list, flag, key, b"")
            for item in thing:
                value.append(convert(item, key, depth + 1))
            return value
        found = (
            f"found a value of type {type(thing).__name__}, expected text, a number, a path, a list or a dict"
        )
        raise InputError(": ".join(filter(None, (flag, key, found))))

    return convert(whole, "", 0)


def _text_of(thing: object) -> str | None:
    if isinstance(thing, bool):
        return "true" if thing else "false"
    if isinstance(thing, str | os.PathLike):
        return os.fsdecode(thing)
    if isinstance(thing, numbers.Real):
        return str(thing).removesuffix(".0")  # NCCL's variables take 4 and not 4.0.
    return None
