"""Bytes to text, without a guess: UTF-8, what a byte-order mark says, or the encoding that is given."""

import codecs

from scratchwork.records import StudyError

# UTF-32 comes first, since its little-endian mark starts with UTF-16's.
MARKS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (codecs.BOM_UTF8,): "utf-8",
}
ADVICE = "Save it as UTF-8, or name its encoding, such as `encoding: cp1252`."


def decode(data: bytes, source: str, encoding: str | None = None, *, may_be_cut: bool = False) -> str:
    """With `may_be_cut`, half a character at the very end is dropped."""
    chosen = next((name for marks, name in MARKS.items() if data.startswith(marks)), encoding or "utf-8")
    try:
        return data.decode(chosen).lstrip("\ufeff").rstrip("\x1a\x00")
    except LookupError:
        raise StudyError(f"{source}: '{encoding}' is not the name of an encoding.") from None
    except UnicodeDecodeError as error:
        if may_be_cut and error.end == len(data):
            return decode(data[: error.start], source, chosen)
        line = data.count(b"\n", 0, error.start) + 1
        raise StudyError(f"{source}, line {line}: the text is not {chosen.upper()}. {ADVICE}") from None
