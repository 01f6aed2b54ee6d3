"""Gather a finished run into numbers.tex and paper.tex."""

import pandas as pd

from scratchwork.collect.budget import spent
from scratchwork.collect.journal import journal_path, read_entries
from scratchwork.publish import latex
from scratchwork.publish.answers import as_lines, questions
from scratchwork.storage import write_whole
from scratchwork.study.gathering import gather
from scratchwork.study.notebook import Study
from scratchwork.study.provenance import stage_accounts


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


def write_latex(study: Study) -> int:
    """Returns the number of headline numbers."""
    gathered, width = gather(study), study.style.width
    published = gathered.published_tables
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
    findings = [*(text for record in records for text in record.findings), *gathered.warnings]
    answers = {each.question: as_lines(each) for each in questions(records, study.style)}
    write_whole(study.out / "numbers.tex", latex.numbers_file(numbers).encode())
    write_whole(study.out / "paper.tex", latex.document(findings, numbers, sections, answers, width).encode())
    return len(numbers)
