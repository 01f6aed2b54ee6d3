"""The two ways of cutting a trace into tokens."""

import re
import unicodedata
from typing import Literal

Tokenizer = Literal["rouge", "symbols"]

# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words, so each character is a token.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_WORD_OR_SYMBOL = re.compile(rf"[^\W_{_UNSPACED}]+|\S")
_ROUGE_WORD = re.compile(r"[a-z0-9]+")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_NOT_A_LETTER = bytes(byte for byte in range(128) if not chr(byte).isalpha())


def tokenize(text: str, tokenizer: Tokenizer = "rouge") -> list[str]:
    """`rouge` gives rouge-score's tokens, the runs of a-z and 0-9. `symbols` keeps every script and every symbol."""
    if tokenizer == "rouge":
        return _ROUGE_WORD.findall(text.lower())
    if tokenizer == "symbols":
        return _WORD_OR_SYMBOL.findall(unicodedata.normalize("NFC", text).casefold())
    raise ValueError(f"the tokenizer is 'rouge' or 'symbols', not {tokenizer!r}")


def can_read(text: str, tokenizer: Tokenizer) -> bool:
    """False where the tokenizer finds nothing, or drops most letters and would score a Chinese text by its digits."""
    if tokenizer == "symbols":
        return bool(text.strip())
    kept = len(text.encode("ascii", "ignore").translate(None, _NOT_A_LETTER))
    dropped = sum(map(str.isalpha, "".join(_NON_ASCII.findall(text))))
    return dropped <= kept and bool(_ROUGE_WORD.search(text.lower()))
