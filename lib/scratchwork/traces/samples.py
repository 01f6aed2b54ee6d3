"""A row that holds a list of samples becomes a row for each."""

from typing import Any

from scratchwork.formats import MAX_ROWS, Row, column_key, structured
from scratchwork.formats.rows import too_many
from scratchwork.params.traces import TraceField
from scratchwork.records import StudyError
from scratchwork.traces.columns import SAMPLE_LISTS, USUAL_NAMES
from scratchwork.traces.tables import Table, column_names
from scratchwork.traces.turns import is_chat, is_content

# What one sample has to itself. Given once for several samples, it is a total or a vote, and fits none of them.
OWN_FIELDS: tuple[TraceField, ...] = (
    "trace", "status", "correct", "score", "answer", "output_tokens", "reasoning_tokens", "cost_usd", "sample",
)  # fmt: skip
TEXT_NAMES = {*USUAL_NAMES["reply"], *USUAL_NAMES["trace"], *USUAL_NAMES["messages"]}


def spread_samples(table: Table) -> None:
    column = _list_column(table)
    if column is None:
        return
    # A bare `answer` may be the key, which does hold for every sample.
    names = {name for field in OWN_FIELDS for name in USUAL_NAMES[field] if table.guess_other_columns}
    own = (names - {*table.columns.values()}) | {table.columns[field] for field in OWN_FIELDS if field in table.columns}
    traces = {*USUAL_NAMES["trace"], table.columns.get("trace")}
    rows, dropped = list[Row](), set()
    for row in table.rows:
        samples = _as_samples(row.values.get(column), column)
        if len(rows) + len(samples) > MAX_ROWS:
            raise too_many(str(table.path), MAX_ROWS)
        spread = [dict(row.values) for _ in samples]
        for name in [name for name in row.values if name in own]:
            value = structured(row.values[name]) if column in SAMPLE_LISTS else row.values[name]
            if not isinstance(value, list):
                if len(samples) == 1 or name == "answer" or value in (None, ""):
                    continue
                if name in traces:
                    raise StudyError(f"{row.place}: '{column}' holds {len(samples)} samples, but '{name}' one trace.")
                dropped.add(name)
            elif value and len(value) != len(samples):
                raise StudyError(f"{row.place}: '{column}' holds {len(samples)} samples, but '{name}' {len(value)}.")
            for number, values in enumerate(spread):
                values[name] = value[number] if isinstance(value, list) and value else None
        for number, (values, sample) in enumerate(zip(spread, samples, strict=True), 1):
            values[column] = sample
            if isinstance(sample, dict) and column != table.columns.get("reply") and not is_chat([sample]):
                del values[column]
                values |= {column_key(name): value for name, value in sample.items() if name != "id"}
            rows.append(Row(f"{row.place}, sample {number}" if len(samples) > 1 else row.place, values))
    if len(rows) > len(table.rows):
        table.notes.append(f"Each item of '{column}' is one attempt.")
    if dropped:
        table.notes.append(f"Not used where one value stands for several samples: {', '.join(sorted(dropped))}.")
    table.rows = rows


def _list_column(table: Table) -> str | None:
    named = table.columns.get("reply")
    if named and not table.guess_other_columns:
        return named
    present = column_names(table.rows)
    replies = [named] if named else [name for name in USUAL_NAMES["reply"] if name in present][:1]
    for name in replies if named else [*replies, *present]:
        for row in table.rows:
            samples = _as_samples(row.values.get(name), name)
            if samples[0] is row.values.get(name) or samples == [None]:
                continue
            keys = set(map(column_key, samples[0])) if isinstance(samples[0], dict) else set()
            # Under an unknown name, a list of passages with a `text` each is as likely the model's sources.
            if (
                name in replies
                or (name == "samples" and keys & TEXT_NAMES)
                or keys & (TEXT_NAMES - {"text", "content"})
            ):
                return name
            break
    return None


def _as_samples(value: Any, column: str) -> list[Any]:
    """The blocks or the turns of one reply are a list too, and are one sample."""
    listed = structured(value) if column in SAMPLE_LISTS or column == "samples" else value
    several_messages = column in SAMPLE_LISTS or column.endswith("choices.message")
    if not isinstance(listed, list) or is_content(listed) or (is_chat(listed) and not several_messages):
        return [value]
    return listed or [None]
