"""Put a reply together from a response body, streamed or not. Nothing in it is interpreted here."""

import json
import math
from collections.abc import Iterable
from typing import Any

ABOUT_THE_CALL = ("id", "model", "provider", "system_fingerprint", "usage", "error")
ABOUT_THE_CHOICE = ("finish_reason", "native_finish_reason", "error")
TEXT_FIELDS = ("content", "refusal", "reasoning", "reasoning_content")
BYTES_PER_CHAR = 6  # in JSON, as in \u2264
JOINED_DETAILS = {"reasoning.text": "text", "reasoning.summary": "summary"}


class Overrun(Exception):
    """More has come than the token cap can account for."""


class Assembly:
    """Holds what has arrived so far, so that a stream that breaks still leaves its part."""

    def __init__(self, most_chars: float = math.inf) -> None:
        self._room = most_chars
        self._about: dict[str, Any] = {}
        self._texts: dict[str, list[str]] = {}
        self._details: list[dict[str, Any]] = []
        self._calls: list[dict[str, Any]] = []
        self._call_at: dict[Any, dict[str, Any]] = {}

    def read(self, lines: Iterable[bytes]) -> None:
        """Raises ValueError for a body that is neither events nor one JSON object."""
        plain, plain_bytes = [], 0
        for line in lines:
            if line.startswith(b"data:"):
                if line[5:].strip() not in (b"", b"[DONE]"):
                    self._add(json.loads(line[5:]))
            elif line.strip() and not line.startswith((b":", b"event:", b"id:", b"retry:")):
                plain.append(line)
                if (plain_bytes := plain_bytes + len(line)) > BYTES_PER_CHAR * self._room:
                    raise Overrun
        if plain:
            self._add(json.loads(b"\n".join(plain)))

    def reply(self) -> dict[str, Any]:
        message: dict[str, Any] = {name: "".join(parts) for name, parts in self._texts.items()}
        if self._details:
            message["reasoning_details"] = self._details
        if self._calls:
            message["tool_calls"] = [call | {"id": call["id"] or f"call{n:05d}"} for n, call in enumerate(self._calls)]
        return self._about | {"message": message}

    def _take(self, chars: int) -> None:
        self._room -= chars
        if self._room < 0:
            raise Overrun

    def _add(self, chunk: Any) -> None:
        try:
            self._about |= {name: chunk[name] for name in ABOUT_THE_CALL if chunk.get(name)}
            for choice in (chunk.get("choices") or [])[:1]:
                self._about |= {name: choice[name] for name in ABOUT_THE_CHOICE if choice.get(name)}
                part = choice.get("delta") or choice.get("message") or {"content": choice.get("text")}
                self._add_part(part, whole=not choice.get("delta"))
        except (AttributeError, TypeError, KeyError):
            raise ValueError("not a chat completion") from None

    def _add_part(self, part: dict[str, Any], whole: bool) -> None:
        for name in TEXT_FIELDS:
            if text := part.get(name):
                pieces = [text] if isinstance(text, str) else [piece.get("text") or "" for piece in text]
                joined = "".join(pieces)
                self._texts.setdefault(name, []).append(joined[: int(min(self._room, len(joined)))])
                self._take(len(joined))
        for detail in part.get("reasoning_details") or []:
            if whole or not self._continues_detail(detail):
                self._take(len(json.dumps(detail, ensure_ascii=False)))
                self._details.append(dict(detail))
        for position, call in enumerate(part.get("tool_calls") or []):
            self._add_call(call | {"index": position} if whole else call)

    def _continues_detail(self, fragment: dict[str, Any]) -> bool:
        """A signature is checked against the joined text, and may come last with no text of its own."""
        last = self._details[-1] if self._details else {}
        payload = JOINED_DETAILS.get(fragment.get("type", ""))
        if not payload or any(last.get(name) != fragment.get(name) for name in ("type", "index")):
            return False
        self._take(len(fragment.get(payload) or ""))
        text = (last.get(payload) or "") + (fragment.get(payload) or "")
        last |= {name: value for name, value in fragment.items() if value} | {payload: text}
        return True

    def _add_call(self, delta: dict[str, Any]) -> None:
        """An id outranks an index, since servers leave indexes out, reuse them, or count from 1."""
        call_id, index, function = delta.get("id"), delta.get("index"), delta.get("function") or {}
        call = self._call_at.get(index) if index is not None else self._calls[-1] if self._calls else None
        if call_id and not (call and call["id"] in ("", call_id)):
            call = next((known for known in self._calls if known["id"] == call_id), None)
        if call is None:
            call = {"id": "", "name": "", "arguments": ""}
            self._take(len(str(call)) + len(str(call_id)) + len(str(function.get("name"))))
            self._calls.append(call)
        self._call_at[index] = call
        call["id"] = call_id or call["id"]
        call["name"] = function.get("name") or call["name"]
        arguments = function.get("arguments")
        text = arguments if isinstance(arguments, str) else json.dumps(arguments) if arguments else ""
        call["arguments"] += text[: int(min(self._room, len(text)))]
        self._take(len(text))
