"""One server: its key, its listings, and a single try at a call."""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import urljoin

import httpx2
import openai

from scratchwork.collect.dialects import DIALECTS
from scratchwork.collect.journal import Reply
from scratchwork.collect.outcomes import UNREACHABLE, error_fields
from scratchwork.collect.stream import BYTES_PER_CHAR, Assembly, Overrun
from scratchwork.params import ModelSpec
from scratchwork.records import StudyError
from scratchwork.storage import json_object

CONNECT_TIMEOUT_S = 10
LISTING_TIMEOUT_S = 20
SHORTEST_SECRET = 8  # a shorter key is a placeholder, and blanking it would spoil ordinary words
# Text runs to about 4 characters a token. This leaves room for long tokens, and for reasoning that comes twice.
MOST_CHARS_PER_TOKEN = 32
SPARE_CHARS = 65_536
MOST_ERROR_BYTES = 16_384
MOST_LISTING_BYTES = 2**25
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)


def api_key(model: ModelSpec) -> str:
    variable = model.api_key_env or DIALECTS[model.api].key_env
    if variable is None:
        return "unused"  # the SDK would otherwise send OPENAI_API_KEY to this server
    key = os.environ.get(variable, "").strip()
    if not key:
        raise StudyError(f"The environment variable {variable} is not set; '{model.name}' needs it for its API key.")
    if not (key.isascii() and key.isprintable()):
        raise StudyError(f"The environment variable {variable} holds characters that no API key has.")
    return key


class Endpoint:
    def __init__(self, model: ModelSpec, timeout_s: float, base_url: str | None = None, key: str | None = None) -> None:
        self.name = model.name
        self.base_url = base_url or model.base_url or DIALECTS[model.api].base_url
        self._key = key or api_key(model)
        self._timeout_s, self._max_tokens = timeout_s, model.max_tokens
        self._client = openai.OpenAI(
            api_key=self._key,
            base_url=self.base_url,
            max_retries=0,  # its retries would be paid for and never journalled
            timeout=httpx2.Timeout(timeout_s, connect=CONNECT_TIMEOUT_S),
            http_client=openai.DefaultHttpxClient(event_hooks={"response": [_bound]}),
        )

    def close(self) -> None:
        self._client.close()

    def listing(self, path: str = "/models") -> Any:
        """The `data` of a free GET, or None where the server offers no such list."""
        try:
            status, value = self._ask(path)
        except openai.APIConnectionError:
            raise StudyError(f"Cannot reach {self.base_url}, the endpoint of '{self.name}'.") from None
        if status == 401:
            raise StudyError(f"{self.base_url} does not accept the API key of '{self.name}' (HTTP 401).")
        return value.get("data")

    def probe(self, path: str, body: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        """The status and JSON object of a free request, by its path from the server's root. 0 if nothing came."""
        try:
            return self._ask(urljoin(self.base_url, "/" + path.lstrip("/")), body)
        except (openai.APIConnectionError, httpx2.HTTPError):
            return 0, {}

    def _ask(self, path: str, body: dict[str, Any] | None = None) -> tuple[int, dict[str, Any]]:
        settings: dict[str, Any] = {"cast_to": httpx2.Response, "options": {"timeout": LISTING_TIMEOUT_S}}
        try:
            response = self._client.post(path, body=body, **settings) if body else self._client.get(path, **settings)
        except openai.APIStatusError as error:
            return error.status_code, {}
        return 200, json_object(response.content)

    def send(self, body: dict[str, Any], max_tokens: int | None = None) -> Reply:
        """Whatever happens on the wire comes back as a reply. The body is read raw: the SDK hides several faults."""
        most_chars = MOST_CHARS_PER_TOKEN * (max_tokens or self._max_tokens) + SPARE_CHARS
        assembly, deadline = Assembly(most_chars), time.monotonic() + self._timeout_s
        trouble: dict[str, Any] = {}
        headers: Mapping[str, str] = {}
        try:
            route = "/chat/completions" if "messages" in body else "/completions"
            response = self._client.post(route, cast_to=httpx2.Response, content=json.dumps(body).encode(), stream=True)
            headers = response.headers
            try:
                assembly.read(_lines(response, deadline, BYTES_PER_CHAR * most_chars))
            finally:
                response.close()
        except Overrun:
            trouble = {"overrun": True}
        except openai.APIStatusError as error:
            headers = error.response.headers
            trouble = {"http_status": error.status_code, "error": error.body or error.response.reason_phrase}
        except (openai.APIConnectionError, httpx2.HTTPError, TimeoutError) as error:
            late = isinstance(error, openai.APITimeoutError | httpx2.TimeoutException | TimeoutError)
            broken = f"no whole reply within {self._timeout_s:g} s" if late else "the connection broke"
            trouble = {"broken": UNREACHABLE if isinstance(error.__cause__, NEVER_SENT) else broken}
        except (ValueError, RecursionError):
            trouble = {"broken": "the body was not a chat completion"}
        reply = assembly.reply() | trouble
        if (wait := _retry_after(headers, reply)) is not None:
            reply["retry_after_s"] = wait
        return self._without_key(reply)

    def _without_key(self, reply: Reply) -> Reply:
        """Servers quote a key back in their errors."""
        text, key = json.dumps(reply), json.dumps(self._key)[1:-1]
        return json.loads(text.replace(key, "[key]")) if len(key) >= SHORTEST_SECRET and key in text else reply


class _Bounded(httpx2.SyncByteStream):
    def __init__(self, stream: Any, most_bytes: int) -> None:
        self._stream, self._most_bytes = stream, most_bytes

    def __iter__(self) -> Iterator[bytes]:
        room, deadline = self._most_bytes, time.monotonic() + LISTING_TIMEOUT_S
        for block in self._stream:
            yield block[:room]
            if (room := room - len(block)) <= 0 or time.monotonic() > deadline:
                return

    def close(self) -> None:
        self._stream.close()


def _bound(response: httpx2.Response) -> None:
    """The SDK reads an error or a listing to its end, which may never come."""
    if not response.is_success:
        response.stream = _Bounded(response.stream, MOST_ERROR_BYTES)
    elif response.request.method == "GET":
        response.stream = _Bounded(response.stream, MOST_LISTING_BYTES)


def _lines(response: httpx2.Response, deadline: float, longest: int) -> Iterator[bytes]:
    """Keep-alives defeat a read time-out, hence the deadline. Bytes, since text lines also break at U+2028."""
    rest = b""
    for block in response.iter_bytes():
        *whole, rest = (rest + block).split(b"\n")
        yield from whole
        if len(rest) > longest:
            raise Overrun
        if time.monotonic() > deadline:
            raise TimeoutError
    yield rest


def _retry_after(headers: Mapping[str, str], reply: Reply) -> float | None:
    """It comes in seconds, in milliseconds or as a date."""
    waits = []
    given = [headers.get("retry-after"), headers.get("retry-after-ms"), error_fields(reply).get("retry_after")]
    for value, unit in zip(map(str, given), (1, 0.001, 1), strict=True):
        with suppress(ValueError):
            waits.append(float(value) * unit)
        with suppress(ValueError):
            waits.append(parsedate_to_datetime(value).timestamp() - time.time())
    return max((wait for wait in waits if wait > 0), default=None)
