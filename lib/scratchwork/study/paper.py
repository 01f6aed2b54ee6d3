"""Gather a finished run into numbers.tex, paper.tex and report.html."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd
import yaml

from scratchwork.collect.budget import spent
from scratchwork.collect.journal import journal_path, read_entries
from scratchwork.measures.coverage import measurable
from scratchwork.publish import latex
from scratchwork.publish.answers import as_lines, questions
from scratchwork.publish.files import read_table
from scratchwork.publish.latex import Table
from scratchwork.publish.report import render_report
from scratchwork.publish.tables import lay_out
from scratchwork.publish.terms import gather_meanings
from scratchwork.records import ATTEMPT_KEY
from scratchwork.stages import StageRecord
from scratchwork.storage import write_whole
from scratchwork.study.notebook import Study
from scratchwork.study.provenance import describe_run, heading, provenance, stage_accounts

LABELLING = ["units", "labels", "labeller"]
OTHER_REPLIES = {"reading": ("transplants", "transplant"), "intervention": ("interventions", "faithfulness")}
# A table without a caption is shown if it has at most this many rows and columns. A user's own may be larger.
MOST_SHOWN, MOST_OWN = (60, 14), (500, 40)
SHOWN_FILES = (".pdf", ".svg", ".png", ".csv")
LARGEST_READ = 200_000  # bytes of a table without a caption


class _Gathered(NamedTuple):
    records: list[StageRecord]  # ending with this notebook's, if it has results of its own
    tables: list[Table]
    more_tables: list[Table]  # small ones that came without a caption
    meanings: dict[str, str]
    published_figures: dict[str, str]


def calls_by_stage(study: Study) -> pd.DataFrame:
    """The calls that the results rest on, with their tokens and cost, for each stage and model."""
    rows = [
        {"stage": stage, "model": model, **about}
        for stage, account in stage_accounts(study, study.records()).items()
        for model, about in account.get("served", {}).items()
    ]
    return pd.DataFrame(rows)


def total_spent(study: Study) -> float:
    """Also counts failed tries, and calls that params no longer ask for. A recording's calls cost nothing here."""
    path = journal_path(study.out)
    return spent(read_entries(path), study.params.models) if path.exists() else 0


def write_latex(study: Study, ours: Sequence[Table], published: Sequence[Table]) -> int:
    """Every notebook's own tables are added to `ours`. Returns the number of headline numbers."""
    gathered, width, published = _gather(study, ours), study.style.width, _latest(published)
    records, every = gathered.records, [*gathered.tables, *gathered.more_tables, *published]
    for table in every:
        write_whole(study.out / "tables" / f"{table.name}.tex", latex.tabular(table, width).encode())
    study.record.latex = [table.name for table in every]
    numbers: dict[str, dict[str, str]] = {}
    for record in records:
        numbers |= {
            f"{record.stage} {name}" if name in numbers else name: parts for name, parts in record.numbers.items()
        }
    figures = {name: caption for record in records for name, caption in record.figures.items()}
    sections = {
        "This run": (figures, gathered.tables),
        "Published figures, for comparison": (gathered.published_figures, published),
    }
    findings = [*(text for record in records for text in record.findings), *_warnings(study, records)]
    answers = {each.question: as_lines(each) for each in questions(records, study.style)}
    write_whole(study.out / "numbers.tex", latex.numbers_file(numbers).encode())
    write_whole(study.out / "paper.tex", latex.document(findings, numbers, sections, answers, width).encode())
    return len(numbers)


def write_report(study: Study, ours: Sequence[Table], accounts: Sequence[Table], published: Sequence[Table]) -> None:
    gathered = _gather(study, [*ours, *accounts])
    records, apart = gathered.records, {table.name for table in accounts}
    held = {(name, record.stage) for record in records for name in record.frames}
    attempts = _labelled_attempts(study, held) if ("attempts", "extraction") in held else None
    page = render_report(
        study.out,
        attempts,
        study.style,
        {kind: study.load_frame(*frame) for kind, frame in OTHER_REPLIES.items() if frame in held},
        title=study.out.name,
        heading=heading(study, attempts),
        facts=list(describe_run(study, records, attempts)),
        records=records,
        warnings=_warnings(study, records),
        meanings=gathered.meanings,
        tables=[table for table in gathered.tables if table.name not in apart],
        more_tables=gathered.more_tables,
        accounts=[table for table in gathered.tables if table.name in apart],
        provenance=list(provenance(study, records)),
        params=yaml.safe_dump(
            study.params.model_dump(mode="json", exclude_defaults=True), sort_keys=False, allow_unicode=True
        ),
        published_figures=gathered.published_figures,
        published_tables=_latest(published),
    )
    write_whole(study.out / "report.html", page.encode())


def _gather(study: Study, laid_out: Sequence[Table]) -> _Gathered:
    """A notebook's own layout of a table takes the place of any that was made of it here."""
    records, own, style = study.records(), study.record, study.style
    published = {name: caption for name, caption in own.figures.items() if name.startswith("published_")}
    rest = replace(
        own,
        figures={name: caption for name, caption in own.figures.items() if name not in published},
        tables=[name for name in own.tables if not name.startswith("published_")],
    )
    records += [rest] * any([rest.figures, rest.tables, rest.findings, rest.numbers, rest.answers])
    for record in records:
        study.check_files(record.stage, [file for file in record.files if file.endswith(SHOWN_FILES)])
    captioned = {name for record in records for name in record.layouts}
    tables = [each for each in _latest(laid_out) if (each.source or each.name) not in captioned]
    covered, taken = {each.source or each.name for each in tables}, {each.name for each in tables}
    more: list[Table] = []
    frames = []
    for record in records:
        for name in (name for name in record.tables if name not in covered):
            path, layout = study.out / "tables" / f"{name}.csv", record.layouts.get(name)
            if not layout and path.stat().st_size > LARGEST_READ:
                continue
            frames.append(frame := read_table(path))
            if layout or _is_worth_showing(frame, record):
                shown = lay_out(
                    style, name, frame, **(layout or {"caption": f"{name.replace('_', ' ').capitalize()}."})
                )
                shown = shown._replace(name=f"{record.stage}_{name}" if name in taken else name, source=name)
                (tables if layout or not record.shipped else more).append(shown)
    return _Gathered(records, _latest(tables), _latest(more), gather_meanings(frames), published)


def _is_worth_showing(frame: pd.DataFrame, record: StageRecord) -> bool:
    """The shipped notebooks' lists of single attempts and items are left to the reader and the CSV files."""
    rows, columns = MOST_SHOWN if record.shipped else MOST_OWN
    return len(frame) <= rows and frame.shape[1] <= columns and not (record.shipped and "problem_id" in frame)


def _latest(tables: Sequence[Table]) -> list[Table]:
    """A cell that appends to a list, and is run again, gives a table twice. An empty table is left out."""
    return [table for table in {table.name: table for table in tables}.values() if not table.frame.empty]


def _warnings(study: Study, records: Sequence[StageRecord]) -> list[str]:
    return list(dict.fromkeys(text for record in (*records, study.record) for text in record.warnings))


def _labelled_attempts(study: Study, frames: set[tuple[str, str]]) -> pd.DataFrame:
    """With the episodes and tree of each trace, or the reason why it has none."""
    attempts = study.attempts()
    if ("episodes", "characterization") in frames:
        labelled = study.load_frame("episodes", "characterization")
        wanted = [column for column in (*LABELLING, "steps", "sketch", "thought_starts") if column in labelled]
        attempts = attempts.merge(labelled[ATTEMPT_KEY + wanted], "left", ATTEMPT_KEY)
    fresh = attempts.benchmark.isin([each.name for each in study.params.benchmarks if each.fresh_of])
    unread = "The judge gave no valid labels." if study.params.labeller else "The offline labeller reads only English."
    reasons: list[tuple[Any, str]] = [
        (attempts.get("labeller", pd.Series(index=attempts.index)).notna() | (attempts.trace == ""), ""),
        (fresh, "Its benchmark is a fresh draw, which serves only the audit of contamination."),
        (~measurable(attempts), "An attempt of this condition or status is not measured."),
        (attempts.trace != "", f"{unread} Or else notebook 03 left this attempt out."),
    ]
    return attempts.assign(unlabelled=pd.Series("", attempts.index).case_when(reasons))
