"""Checks on a study's grades: against those of the imported files, and against the other answer rule."""

import pandas as pd

from scratchwork.grading import AnswerRule
from scratchwork.publish.numbers import spelt
from scratchwork.records import ATTEMPT_KEY
from scratchwork.study.grades import BY_RULE, CELL, grade_fields, grade_rows, questions_of
from scratchwork.study.notebook import Study

RULE_GAP_WORTH_A_WARNING = 0.05
REPLY_ENDING = 200


def check_file_grades(study: Study, attempts: pd.DataFrame) -> pd.DataFrame:
    """The attempts on which a file's grade and our grader disagree. Says how often they do, and saves the list."""
    rows = _graded_by_rule(study, attempts[attempts.file_correct.notna()])
    rows = rows[(rows.reply != "").groupby([rows[name] for name in CELL]).transform("any")]
    ours = _graded(study, rows, study.params.answer_rule)
    shown = {"gold": rows.gold, "our_answer": ours.answer, "reply_ends": rows.reply.str[-REPLY_ENDING:]}
    compared = rows.assign(our_verdict=ours.verdict, **{k: text.mask(rows.private, "") for k, text in shown.items()})
    compared = compared.assign(ours=ours.correct, differs=ours.correct != rows.file_correct).dropna(subset="ours")
    for (benchmark, model), group in compared.groupby(["benchmark", "model"]):
        if differing := group.differs.sum():
            by_file, by_us = (spelt(grades.mean(), "percent") for grades in (group.file_correct, group.ours))
            kept = (group.graded_by == "file").any()
            in_use = "The file's grades are used; `regrade: true` uses ours" if kept else "Ours are used"
            text = (
                f"Our grader disagrees with the file on {differing:,} of {len(group):,} attempts by '{model}' on "
                f"'{benchmark}': accuracy is {by_file}% by the file and {by_us}% by ours. "
                f"{in_use}. See tables/grade_disagreements.csv."
            )
            study.warn(text, model=str(model), share=differing / len(group))
    listed = compared.loc[compared.differs, [*ATTEMPT_KEY, "file_correct", "our_verdict", *shown]]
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
    losing = (table.gap.round(9) >= RULE_GAP_WORTH_A_WARNING) & (study.params.answer_rule == "marked")
    for row in table[losing].itertuples():
        text = (
            f"'{row.model}' ({row.condition}) scores {spelt(row.marked, 'percent')}% on '{row.benchmark}' by marked "
            f"answers alone, and {spelt(row.stated, 'percent')}% if closing statements count too, as they do under "
            "`answer_rule: stated`."
        )
        study.warn(text, model=row.model, condition=row.condition, share=row.gap)
    return study.save_table(table, "answer_rules") if len(table) else table


def _graded_by_rule(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """A check runs no program and pays no judge."""
    return rows.loc[[index for index, (grader, _) in questions_of(rows, study.benchmarks).items() if grader in BY_RULE]]


def _graded(study: Study, rows: pd.DataFrame, rule: AnswerRule) -> pd.DataFrame:
    kinds = {"correct": "boolean", "verdict": "str", "answer": "str"}
    return pd.DataFrame(map(grade_fields, grade_rows(study, rows, rule)), rows.index, list(kinds)).astype(kinds)
