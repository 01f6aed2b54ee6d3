"""Save a notebook's numbers, tables, frames and figures."""

import re
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from scratchwork.frames import write_frame
from scratchwork.publish.files import write_figure, write_table
from scratchwork.publish.result_tables import caption_notes, numbers_in, result_layout
from scratchwork.publish.tables import DATA_ONLY, check_layout, flat, stored_layout
from scratchwork.publish.text_metrics import spaced
from scratchwork.records import NO_VERDICT, StudyError
from scratchwork.results.columns import is_result
from scratchwork.results.numbers import spelt
from scratchwork.results.reply_ids import REPLIES
from scratchwork.study import showing
from scratchwork.study.recorder import as_plain_data

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from scratchwork.study.notebook import Study


def checked_name(name: str) -> str:
    """Return the name, if it can name a file."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII):
        raise StudyError(f"'{name}' cannot name a file. Use letters, digits, - and _.")
    return name


def add(study: "Study", kind: str, key: Hashable, value: Any = None, on_disk: bool = False) -> None:
    """Add one result to the running cell's.

    In a kernel the record is stored when the cell ends, and at once only where a file has changed.
    """
    study.recorder.results.add(kind, key, value)
    study.recorder.gather()
    if on_disk or study.variables is None:
        study.recorder.store()


def save_number(
    study: "Study",
    name: str,
    value: float,
    low: float | None,
    high: float | None,
    percent: bool,
    form: str,
    verdict: str,
) -> None:
    """Keep a number and its interval as the texts of their macros."""
    unit = "percent" if percent else ""
    parts = {"value": value, "low": low, "high": high}
    texts = {key: spelt(part, unit, form) for key, part in parts.items() if part is not None}
    if verdict == NO_VERDICT and pd.notna(value):
        texts["value"] += f" ({NO_VERDICT})"
    study.record.numbers[name] = texts
    study.recorder.results.add("number", name, texts)


def save_table(
    study: "Study", frame: pd.DataFrame, name: str, caption: str, layout: dict[str, Any]
) -> None:
    """Write a table's CSV, keep its layout for the report, and show it."""
    frame = flat(frame)
    if is_result(frame):
        layout = result_layout(frame, layout)
        check_layout(frame, layout)
        caption = caption or f"{spaced(name).capitalize()}."
        caption = f"{caption} {caption_notes(frame, layout)}".strip()
        _save_numbers_of(study, frame, name, layout)
    elif layout and not caption:
        raise StudyError(f"The table '{name}' has a layout, so it needs a caption too.")

    stored = None
    if caption:
        stored = as_plain_data({"caption": caption, **stored_layout(frame, layout)})
    _write_csv(study, frame, name, stored)
    if not study.recorder.rehearsing:
        showing.show_table(study.style, frame, name, stored)


def save_csv(study: "Study", frame: pd.DataFrame, name: str) -> None:
    """Write a CSV that stays out of the report."""
    _write_csv(study, flat(frame), name, DATA_ONLY)


def save_frame(study: "Study", frame: pd.DataFrame, name: str) -> None:
    """Write a frame as Parquet."""
    file = f"frames/{checked_name(name)}.parquet"
    study.recorder.write(file, lambda path: write_frame(frame, path))
    if name == "attempts":
        study.attempts_saved = len(frame)
    add(study, "frame", name, on_disk=True)


def save_figure(
    study: "Study", figure: "Figure | Sequence[Figure]", name: str, caption: str
) -> None:
    """Write and show a figure. A list is the pages of one, saved as NAME, NAME-2 and so on."""
    pages = list(figure) if isinstance(figure, Sequence) else [figure]
    for number, page in enumerate(pages, start=1):
        page_name = checked_name(name)
        if number > 1:
            page_name += f"-{number}"
        page_caption = caption
        if len(pages) > 1:
            page_caption += f" (Part {number} of {len(pages)}.)"
        _save_page(study, page, page_name, page_caption)


def keep(study: "Study", path: Path) -> None:
    """Count another file in the run folder among the stage's results."""
    file = path.resolve()
    out = study.out.resolve()
    if not file.is_relative_to(out):
        raise StudyError(f"{path} is outside the run folder {study.out}.")
    add(study, "file", file.relative_to(out).as_posix())


def _save_numbers_of(
    study: "Study", result: pd.DataFrame, name: str, layout: dict[str, Any]
) -> None:
    """Give each number in a result's table its macro."""
    for number in numbers_in(result, name, layout):
        study.number(
            number.name,
            float(number.value),
            number.low,
            number.high,
            percent=number.unit in ("percent", "points"),
            form=layout.get("form", "").replace("+", ""),
            verdict=number.verdict,
        )


def _write_csv(
    study: "Study", frame: pd.DataFrame, name: str, layout: Mapping[str, Any] | None
) -> None:
    if is_result(frame):
        frame = frame.drop(columns=REPLIES)
    study.recorder.write(f"tables/{checked_name(name)}.csv", lambda path: write_table(frame, path))
    add(study, "table", name, layout, on_disk=True)


def _save_page(study: "Study", figure: "Figure", name: str, caption: str) -> None:
    import matplotlib.pyplot as plt

    if study.recorder.rehearsing:
        plt.close(figure)
        return
    study.recorder.write(
        f"figures/{name}.svg", lambda path: write_figure(figure, path.with_suffix(""))
    )
    plt.close(figure)
    showing.show_picture(study.out / "figures" / f"{name}.png", figure.get_figwidth())
    study.say(caption)
    add(study, "figure", name, caption, on_disk=True)
