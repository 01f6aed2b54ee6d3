"""Serve a GGUF file on loopback for as long as it is used."""

import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scratchwork.collect.local.child import OWN_BUILD
from scratchwork.collect.local.files import own_template
from scratchwork.collect.templates import CALLS_AS_TEXT, chat_template, mended_template
from scratchwork.params import ModelSpec
from scratchwork.records import StudyError


@contextmanager
def serve(model: ModelSpec, path: Path) -> Iterator[tuple[str, str]]:
    """Gives (base_url, key). Without a key, any web page that the user opens could call the server."""
    key = secrets.token_urlsafe(24)
    settings = {
        "path": str(path),
        "alias": Path(model.model).name,
        "key": key,
        "context": model.context,
        "slots": model.slots,
        "template": _template(model, path),
        "threads": model.threads or _default_threads(),
    }
    command = [sys.executable, "-m", "scratchwork.collect.local.child"]
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryFile() as log,
        # In a session of its own, Ctrl-C does not reach it, and the call in flight can finish.
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True, start_new_session=True) as server,
    ):
        try:
            assert server.stdin and server.stdout
            print(json.dumps(settings), file=server.stdin, flush=True)
            address = next((line.split()[1] for line in server.stdout if line.startswith("listening ")), None)
            if address is None:
                log.seek(0)
                said = log.read().decode(errors="replace").strip().splitlines() or ["it gave no reason"]
                cause = next((line for line in said if "error" in line.lower()), said[-1])
                raise StudyError(f"llama.cpp could not serve '{model.name}' from {path}:\n{cause[:200]}")
            yield f"{address}/v1", key
        finally:
            os.killpg(server.pid, signal.SIGKILL) if os.environ.get(OWN_BUILD) else server.kill()


def _template(model: ModelSpec, path: Path) -> str | None:
    ours = chat_template(model)
    if ours != CALLS_AS_TEXT:
        return ours
    if (own := own_template(path)) is None:
        raise StudyError(f"'{model.name}' has no chat template to mend. Set `chat_template: chatml-tools`.")
    return mended_template(own)


def _default_threads() -> int:
    """One core stays free: llama.cpp's threads wait for each other, and slow fiftyfold if one has to share."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores - 1, 8))
