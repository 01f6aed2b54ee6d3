"""Show one problem's readings, and add the columns that the transplant CSV files hold."""

import pandas as pd

from scratchwork.records import STATUSES
from scratchwork.study.notebook import Study

TRACE = ["donor", "donor_condition", "benchmark", "problem_id"]
CHARACTERS_SHOWN = 400
LOSS_COLUMNS = {
    "estimate": "donor_accuracy",
    "difference": "loss",
    "low": "loss_low",
    "high": "loss_high",
    "verdict": "loss_verdict",
}


def show_one_problem(study: Study, readings: pd.DataFrame) -> None:
    """Show how each arm of the first public trace ends, and what the recipients answered."""
    public = readings[~readings.private]
    if public.empty:
        study.say("All the problems are private, so none is shown.")
        return
    first = public.iloc[0]
    study.say(
        f"Problem {first.problem_id}: the gold answer is {first.gold}, "
        f"and {first.donor} answered {first.donor_answer or 'nothing'} "
        f"under {first.donor_condition}."
    )
    example = public.merge(public[TRACE].head(1))
    for arm, rows in example.groupby("arm", sort=False):
        notes = rows.shown.iloc[0]
        if len(notes) > CHARACTERS_SHOWN:
            notes = "…" + notes[-CHARACTERS_SHOWN:]
        answers = rows.answer.fillna("").replace("", "nothing")
        said = ", ".join(rows.recipient + " says " + answers)
        study.say(f"[{arm}] {notes}\n→ {said}")


def with_status_counts(scores: pd.DataFrame, readings: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return the scores with each group's share of `unanswered` readings and status counts."""
    graded = readings.dropna(subset="correct")
    graded = graded.assign(unanswered=graded.verdict == "no_answer")
    unanswered = graded.groupby(by).unanswered.mean()
    statuses = pd.crosstab([readings[column] for column in by], readings.status)
    statuses = statuses.reindex(columns=STATUSES, fill_value=0)
    return scores.join(unanswered, on=by).join(statuses, on=by)


def with_losses(scores: pd.DataFrame, losses: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return the recipients' scores beside `losses`, which compares their donors with them."""
    renamed = losses.set_index(by)[list(LOSS_COLUMNS)].rename(columns=LOSS_COLUMNS)
    return scores.join(renamed, on=by)
