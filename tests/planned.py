"""The tasks of a study's attempts, with no run folder."""

from scratchwork.collect.design import Wording, planned_rows, task_of


def planned_tasks(params, benchmark):
    statements = {problem.id: problem.statement for problem in benchmark.problems}
    rows = [row | {"statement": statements[row["problem_id"]]} for row in planned_rows(params, [benchmark])]
    return [task_of(params, Wording(), row, benchmark.grader) for row in rows]
