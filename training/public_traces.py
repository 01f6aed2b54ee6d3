"""Read the public traces that the labels refer to. Their text is not part of this repository."""

import gzip
import hashlib
import json
from pathlib import Path
from typing import NamedTuple


class Trace(NamedTuple):
    model: str
    problem: str
    statement: str
    text: str


def text_hash(text: str, length: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def read_public_traces(folder: Path) -> dict[str, Trace]:
    """Traces by the hash of their text. A model that does not think is represented by its reply."""
    with gzip.open(folder / "token-economy.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    traces = [Trace(row["model"], row["problem_id"], row["problem"], row["reasoning"]) for row in rows]
    for path in sorted(folder.glob("misguided-attention/output_queries_*.json")):
        for result in json.loads(path.read_text(encoding="utf-8"))["results"]:
            texts = result["output"] if result["llm"].endswith("-nothink") else result["thinking"]
            traces += [Trace(result["llm"], result["prompt_id"], result["prompt"], text) for text in texts]
    return {text_hash(trace.text, 12): trace for trace in traces if trace.text}
