"""Checks on a study's grades: against those of the imported files, and against the other answer rule."""

import pandas as pd

from scratchwork.grading import AnswerRule
from scratchwork.records import ATTEMPT_KEY
from scratchwork.study.grades import BY_RULE, CELL, grade_fields, grade_rows, questions_of
from scratchwork.study.notebook import Study

RULE_GAP_WORTH_A_WARNING = 0.05
REPLY_ENDING = 200


def unanswered(attempts: pd.DataFrame) -> pd.Series:
    """Whether each attempt gave no answer, and missing where it has no grade. Its mean stands beside accuracy."""
    return (attempts.verdict == "no_answer").astype("boolean").mask(attempts.correct.isna())


def check_file_grades(study: Study, attempts: pd.DataFrame) -> pd.DataFrame:
    """The attempts on which a file's grade and our grader disagree. Says how often they do, and saves the list."""
    rows = _graded_by_rule(study, attempts[attempts.file_correct.notna()])
    rows = rows[(rows.reply != "").groupby([rows[name] for name in CELL]).transform("any")]
    ours = _graded(study, rows, study.params.answer_rule)
    compared = rows.assign(our_verdict=ours.verdict, our_answer=ours.answer)
    compared = compared.assign(reply_ends=rows.reply.str[-REPLY_ENDING:], differs=ours.correct != rows.file_correct)
    compared = compared[ours.correct.notna()]
    text = ["gold", "our_answer", "reply_ends"]
    listed = compared[compared.differs.astype(bool)]
    listed = listed.assign(**{column: listed[column].mask(listed.private, "") for column in text})
    for (benchmark, model), group in compared.groupby(["benchmark", "model"]):
        _report_disagreement(study, group, benchmark, model)
    listed = listed[[*ATTEMPT_KEY, "file_correct", "our_verdict", *text]].reset_index(drop=True)
    if len(compared):
        agreed = len(compared) - len(listed)
        study.find(f"Our grader agrees with {agreed:,} of the {len(compared):,} imported grades that it can check.")
        study.save_table(listed, "grade_disagreements")
    return listed


def other_grades(study: Study, attempts: pd.DataFrame) -> pd.Series:
    """Where a file brings grades: ours if the file's are used, and the file's if ours are."""
    rows = _graded_by_rule(study, attempts[(attempts.graded_by == "file") & (attempts.reply != "")])
    return _graded(study, rows, study.params.answer_rule).correct.reindex(attempts.index).fillna(attempts.file_correct)


def check_answer_rules(study: Study, attempts: pd.DataFrame) -> pd.DataFrame:
    """Accuracy under each answer rule, where our grader gave the grades. Saves it, and warns if `marked` loses much."""
    rows = _graded_by_rule(study, attempts[attempts.correct.notna() & (attempts.graded_by != "file")])
    marked, stated = (_graded(study, rows, rule).correct.astype(float) for rule in ("marked", "stated"))
    cells = rows[CELL].assign(marked=marked, stated=stated).groupby(CELL)
    table = cells.agg(n=("marked", "count"), marked=("marked", "mean"), stated=("stated", "mean")).reset_index()
    table = table.assign(gap=table.stated - table.marked)
    for row in table[
        (table.gap.round(9) >= RULE_GAP_WORTH_A_WARNING) & (study.params.answer_rule == "marked")
    ].itertuples():
        study.warn(
            f"'{row.model}' ({row.condition}) scores {row.marked:.0%} on '{row.benchmark}' by marked answers alone, "
            f"and {row.stated:.0%} if closing statements count too, as they do under `answer_rule: stated`.",
            model=row.model,
            condition=row.condition,
        )
    return study.save_table(table, "answer_rules") if len(table) else table


def _report_disagreement(study: Study, group: pd.DataFrame, benchmark: str, model: str) -> None:
    differing = group[group.differs.astype(bool)]
    if differing.empty:
        return
    theirs, ours = group.file_correct.mean(), (group.our_verdict == "right").mean()
    in_use = (
        "The file's grades are used; `regrade: true` uses ours"
        if (group.graded_by == "file").any()
        else "Ours are used"
    )
    study.warn(
        f"Our grader disagrees with the file on {len(differing):,} of {len(group):,} attempts by '{model}' on "
        f"'{benchmark}': accuracy is {theirs:.0%} by the file and {ours:.0%} by ours. "
        f"{in_use}. See tables/grade_disagreements.csv.",
        model=model,
    )


def _graded_by_rule(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """A check runs no program and pays no judge."""
    return rows.loc[[index for index, (grader, _) in questions_of(rows, study.benchmarks).items() if grader in BY_RULE]]


def _graded(study: Study, rows: pd.DataFrame, rule: AnswerRule) -> pd.DataFrame:
    grades = pd.DataFrame(
        map(grade_fields, grade_rows(study, rows, rule)), rows.index, ["correct", "verdict", "answer"]
    )
    return grades.astype({"correct": "boolean", "verdict": "str", "answer": "str"})
