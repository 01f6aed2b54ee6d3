"""report.html: one file that opens offline. Model and user text reaches it only as escaped text or as data."""

import base64
import gzip
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from scratchwork.publish.style import EPISODE_COLOURS, Style

# The browser unpacks only the chunk that holds a chosen trace, so a large study still opens at once.
CHUNK_CHARS = 1_000_000
EPISODE_ORDER = list(EPISODE_COLOURS)


def render_report(out: Path, attempts: pd.DataFrame | None, style: Style, **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("scratchwork.publish", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

    def picture(name: str) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode((out / "figures" / f"{name}.svg").read_bytes()).decode()

    index, chunks = _browser_data(attempts, style) if attempts is not None else ([], [])
    return environment.get_template("report.html").render(
        picture=picture, index=index, chunks=chunks, colours=list(EPISODE_COLOURS.items()), width=style.width, **content
    )


def _browser_data(attempts: pd.DataFrame, style: Style) -> tuple[list[list[Any]], list[str]]:
    """A short row for each attempt, and the texts in packed chunks. A problem's attempts sit together."""
    index: list[list[Any]] = []
    chunks: list[list[dict[str, Any]]] = [[]]
    size = 0
    places = attempts.assign(
        benchmark_place=attempts.groupby("benchmark", sort=False).ngroup(),
        problem_place=attempts.groupby(["benchmark", "problem_id"], sort=False).ngroup(),
    )
    for row in places.sort_values(["benchmark_place", "problem_place"], kind="stable").itertuples():
        if size > CHUNK_CHARS:
            chunks.append([])
            size = 0
        grade = "ungraded" if pd.isna(row.correct) else "right" if row.correct else "wrong"
        names = [style.name(row.benchmark), row.problem_id, style.name(row.model), row.condition]
        index.append([*names, row.sample, row.status, grade, row.trace_chars, len(chunks) - 1, len(chunks[-1])])
        chunks[-1].append({"private": True} if row.private else _texts(row))
        size += len(row.trace) + len(row.reply)
    packed = (gzip.compress(json.dumps(chunk).encode(), compresslevel=4, mtime=0) for chunk in chunks)
    return index, [base64.b64encode(chunk).decode() for chunk in packed]


def _texts(row: Any) -> dict[str, Any]:
    labelled = isinstance(row.labeller, str)
    return {
        "statement": row.statement,
        "gold": row.gold,
        "reply": "" if row.reply == row.trace else row.reply,
        "summary": row.summary,
        "detail": row.detail,
        "labeller": row.labeller if labelled else "",
        "runs": list(_runs(row.trace, row.units, row.labels)) if labelled else [[row.trace, -1]],
    }


def _runs(trace: str, units: Sequence[str], labels: Sequence[str]) -> Iterator[list[Any]]:
    """The whole trace, line breaks included, cut where the episode changes."""
    start = end = 0
    for place, unit in enumerate(units):
        found = trace.index(unit, end)
        if place and labels[place] != labels[place - 1]:
            yield [trace[start:found], EPISODE_ORDER.index(labels[place - 1])]
            start = found
        end = found + len(unit)
    yield [trace[start:], EPISODE_ORDER.index(labels[-1])]
