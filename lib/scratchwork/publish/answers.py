"""A study's questions, each with its plain answers and the caveats that belong beside them."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from scratchwork.publish.numbers import spelt
from scratchwork.publish.style import Style

TERMINAL_WIDTH = 110


class Answer(NamedTuple):
    subject: str
    answer: str
    evidence: str
    caveats: list[str]
    where: dict[str, Any]  # the attempts behind it
    repeated: list[str]  # caveats that an earlier answer has already given in full


class Question(NamedTuple):
    question: str
    answers: list[Answer]
    caveats: list[str]  # those that hold for every answer


def with_interval(estimate: float, low: float, high: float, unit: str = "", form: str = "") -> str:
    """As in "42.0% (35.1% to 49.3%)" for `percent`, and "+12.5 points (+3.0 to +21.4)" for `points`."""
    if math.isnan(estimate):
        return "unknown"
    if unit == "percent" and form.endswith("%"):  # such a form scales the share itself
        unit = ""
    middle, *ends = (spelt(number, unit, form) + "%" * (unit == "percent") for number in (estimate, low, high))
    named = middle if unit in ("", "percent") else f"{middle} {unit}"
    return f"{named} ({'no interval' if math.isnan(low) or math.isnan(high) else ' to '.join(ends)})"


def subject(answer: Mapping[str, Any], style: Style) -> str:
    return ", ".join(style.name(name) for name in (answer["model"], answer["about"]) if name)


def sentence(answer: Mapping[str, Any], style: Style) -> str:
    """One answer as a notebook prints it."""
    caveat = f" Caveat: {_closed(answer['caveat'])}" if answer["caveat"] else ""
    return _line(subject(answer, style), answer["answer"], answer["evidence"]) + caveat


def questions(records: Sequence[Any], style: Style) -> list[Question]:
    """In the order in which the notebooks asked them."""
    asked: dict[str, list[Answer]] = {each["question"]: [] for record in records for each in record.answers}
    for record in records:
        # A warning about how the attempts were made bears on every later notebook. Any other bears on its own.
        warnings = [
            each for other in records if other is record or other.stage == "extraction" for each in other.caveats
        ]
        for each in sorted(record.answers, key=lambda each: style.rank(each["model"])):
            warned = _once([warning["text"] for warning in warnings if _bears_on(warning, each)])
            words = subject(each, style), _closed(each["answer"]), _closed(each["evidence"])
            asked[each["question"]].append(
                Answer(*words, _once(each.get("caveats", [each["caveat"]])), each["where"], warned)
            )
    found = []
    given: set[str] = set()
    for question, answers in asked.items():
        common = [text for text in answers[0].caveats if all(text in each.caveats for each in answers)]
        for place, each in enumerate(answers):
            new = [text for text in each.repeated if text not in given]
            own = [text for text in each.caveats if text not in common]
            answers[place] = each._replace(caveats=new + own, repeated=[t for t in each.repeated if t in given])
            given.update(new)
        found.append(Question(question, answers, common))
    return found


def as_lines(question: Question) -> list[str]:
    """Each answer with its caveats, and then the caveats of them all."""
    lines = [
        " ".join([_line(*each[:3]), *(f"Caveat: {text}" for text in _in_brief(each))]) for each in question.answers
    ]
    return lines + [f"Caveat: {text}" for text in question.caveats]


def summary(records: Sequence[Any], style: Style) -> str:
    """For the terminal: each notebook's first question in full, and the bare answers to its others.

    A notebook that answers no question is summed up by its findings.
    """
    return "\n".join(_summary_lines(records, style)).strip()


def _summary_lines(records: Sequence[Any], style: Style) -> Iterator[str]:
    def indented(text: str, depth: int) -> str:
        plain = "".join(char if char.isprintable() else " " for char in text.replace("`", ""))
        first, later = " " * depth, " " * (depth + 4)
        return textwrap.fill(
            plain, TERMINAL_WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
        )

    leading = {record.answers[0]["question"] for record in records if record.answers}
    asked = questions(records, style)
    for question in (each for each in asked if each.question in leading):
        yield "\n" + indented(question.question, 0)
        for answer in question.answers:
            yield indented(_line(*answer[:3]), 2)
            yield from (indented(f"! {text}", 4) for text in _in_brief(answer))
        yield from (indented(f"! {text}", 2) for text in question.caveats)
    for record in records:
        if record.findings and not record.answers:
            yield f"\n{record.stage.capitalize()}"
            yield from (indented(text, 2) for text in record.findings)
    if others := [each for each in asked if each.question not in leading]:
        yield "\nIn brief. The report has the intervals of these, and a caveat for each that is marked (!)."
    for question in others:
        yield indented(question.question, 2)
        for answer in question.answers:
            caveated = answer.caveats or answer.repeated or question.caveats
            yield indented(_line(answer.subject, answer.answer, "") + " (!)" * bool(caveated), 4)


def _in_brief(answer: Answer) -> list[str]:
    """Of the caveats that were given before, the first is said again and the rest are counted."""
    more = f" ({len(answer.repeated) - 1} more above.)" * (len(answer.repeated) > 1)
    return [*(text + more for text in answer.repeated[:1]), *answer.caveats]


def _bears_on(warning: Mapping[str, str], answer: Mapping[str, Any]) -> bool:
    def named(*columns: str) -> list[str]:
        values = [answer["where"].get(column, []) for column in columns]
        return [name for value in values for name in (value if isinstance(value, list | tuple) else [value])]

    conditions = named("condition", "donor_condition")
    if "recipient" in answer["where"] and warning["condition"]:  # a recipient answers under no condition
        models = named("donor")
    else:
        models = [answer["model"], *named("model", "donor")]
    return warning["model"] in models and (
        not warning["condition"] or not conditions or warning["condition"] in conditions
    )


def _line(subject: str, answer: str, evidence: str) -> str:
    return (f"{subject}: " if subject else "") + " ".join(_closed(text) for text in (answer, evidence) if text)


def _closed(text: str) -> str:
    return text if not text or text.endswith((".", "?", "!")) else f"{text}."


def _once(texts: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(_closed(text) for text in texts if text))
