"""Users' own problem files."""

from pathlib import Path

from scratchwork.problems.tabular import as_text, read_rows
from scratchwork.records import Problem


def read_problems(path: str | Path) -> list[Problem]:
    return [
        Problem(
            as_text(row.values.get("id", number)),
            as_text(row.values.get("problem", row.values.get("question"))),
            as_text(row.values["answer"]).split("####")[-1].strip(),
            as_text(row.values.get("category")),
        )
        for number, row in enumerate(read_rows(Path(path), ("problem", "question", "answer")), 1)
    ]
