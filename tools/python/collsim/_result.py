"""What a command found, in the forms that Python's users want."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from copy import deepcopy
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

MOST_ROWS_SHOWN = 200


class Result:
    """What a command found. It prints as the table of `sim`, and a notebook shows its rows."""

    def __init__(self, text: str, document: dict[str, Any], records: list[dict[str, Any]]) -> None:
        self._text = text
        self._document = document
        self._rows = [dict(_flattened(record)) for record in records]
        self._headings = list(dict.fromkeys(heading for row in self._rows for heading in row))

    @property
    def warnings(self) -> list[str]:
        """What you should know about this result, as `sim` would warn of it."""
        return list(self._document["warnings"])

    def to_dict(self) -> dict[str, Any]:
        """Return what `sim` prints with `--format json`."""
        return deepcopy(self._document)

    def to_pandas(self) -> pandas.DataFrame:
        """Return the rows that `sim` prints with `--format csv`. This needs pandas."""
        try:
            import pandas
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError("to_pandas() needs pandas; run `pip install pandas`") from error
        return pandas.DataFrame(deepcopy(self._rows), columns=self._headings)

    def __repr__(self) -> str:
        return self._text.removesuffix("\n")

    def _repr_html_(self) -> str:
        head = _html_row("th", self._headings)
        body = "".join(_html_row("td", map(row.get, self._headings)) for row in self._rows[:MOST_ROWS_SHOWN])
        notes = _notes_on_step(self._document) + [f"Warning: {warning}" for warning in self.warnings]
        if len(self._rows) > MOST_ROWS_SHOWN:
            notes.insert(0, f"These are the first {MOST_ROWS_SHOWN} of {len(self._rows)} rows.")
        # The classes keep a notebook from taking text between dollar signs for a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
            + "".join(f"<p>{escape(note)}</p>" for note in notes)
            + f"<details><summary>As sim prints it</summary><pre>{escape(self._text)}</pre></details></div>"
        )


def _notes_on_step(document: dict[str, Any]) -> list[str]:
    """What the rows leave out: the time of a workload's step, and the recording that it comes from."""
    workload = document.get("workload") or {}
    notes = [f"A step is predicted to take {workload['time_us']:.2f} us."] if "time_us" in workload else []
    if recorded := workload.get("recorded") or document.get("recorded"):
        notes.append(f"The recorded step took {recorded['time_us']:.2f} us.")
        notes += [f"Assumed: {assumption}" for assumption in recorded["assumptions"]]
    return notes


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    """Name the columns as the CSV does, where {"bottleneck": {"kind": ...}} gives `bottleneck_kind`."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}_")
        else:
            yield prefix + key, value


def _html_row(tag: str, cells: Iterable[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(_shown(cell))}</{tag}>" for cell in cells) + "</tr>"


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.2f}" if abs(cell) >= 10 else f"{cell:.4g}"
    return "" if cell is None else str(cell)
