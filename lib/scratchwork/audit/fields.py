"""Take the text out of a row, and refuse a `text_field` that finds none."""

from collections.abc import Iterable
from typing import Any, NoReturn

from scratchwork.audit.shards import Shard
from scratchwork.records import StudyError

LONGEST_ID = 200


def text_at(value: Any, field: str) -> str | None:
    """`a.b` reaches into objects and lists. Several strings are joined, null is empty, and None means no text."""
    if isinstance(value, dict) and field:
        if field in value:
            return text_at(value[field], "")
        outer, _, inner = field.partition(".")
        return text_at(value[outer], inner) if outer in value else None
    if isinstance(value, list | dict):
        texts = [text_at(part, field) for part in (value.values() if isinstance(value, dict) else value)]
        return None if set(texts) == {None} else "\n".join(filter(None, texts))
    if value is None:
        return ""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return value if isinstance(value, str) and not field else None


def id_text(value: Any, longest: int | None = LONGEST_ID) -> str:
    """Half a surrogate pair, from JSON or from a file's name, could not be written to a table."""
    return "" if value is None else str(value)[:longest].encode(errors="replace").decode()


def refuse_field(shard: Shard, names: Iterable[str]) -> NoReturn:
    known = ", ".join(id_text(name, 40) for name in list(names)[:12]) or "none"
    raise StudyError(
        f"Corpus '{shard.spec.name}': {shard.path} has no text in the field '{shard.spec.text_field}'.\n"
        f"Its fields are: {known}. Set `text_field`, or narrow `path` to the corpus's own files."
    )


def refuse_size(shard: Shard, place: str = "") -> NoReturn:
    raise StudyError(
        f"Corpus '{shard.spec.name}': {shard.path}{place} holds more than {shard.spec.max_document_mb:g} MB, "
        "the limit for one document.\nRaise `max_document_mb`, or set `format: lines` if each line is a document."
    )
