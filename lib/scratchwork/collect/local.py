"""`api: local`: fetch a model, convert it where needed, and serve it on loopback for as long as it is used."""

import importlib.util
import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scratchwork.collect.templates import chat_template, is_gguf
from scratchwork.params import ModelSpec, locate
from scratchwork.records import StudyError, digest

DESCRIPTION_FILES = ["config.json", "tokenizer.json"]


def check_local(model: ModelSpec, params_dir: Path) -> None:
    if not all(importlib.util.find_spec(name) for name in ("xllamacpp", "gguf", "safetensors", "ml_dtypes")):
        raise StudyError(f"'{model.name}' has api: local, which needs scratchwork installed with its [local] extra.")
    if is_gguf(model) and not (path := locate(model.model, params_dir)).is_file():
        raise StudyError(f"The model file of '{model.name}' does not exist: {path}")


def model_file(model: ModelSpec, params_dir: Path) -> Path:
    """The GGUF file to serve. A converted one is kept in the user's cache."""
    check_local(model, params_dir)
    if is_gguf(model):
        return locate(model.model, params_dir)

    from platformdirs import user_cache_path

    from scratchwork.collect.conversion import check_convertible, convert

    def target_for(source: str) -> Path:
        return user_cache_path("scratchwork") / "models" / f"{digest([source, model.quantization])[:24]}.gguf"

    if model.revision and target_for(model.revision).exists():
        return target_for(model.revision)
    folder = _download(model, DESCRIPTION_FILES)
    check_convertible(folder, model.model)
    target = target_for(folder.name)  # the hub names a snapshot's folder after its commit
    if not target.exists():
        print(f"Fetching and converting {model.model}; this happens once.", file=sys.stderr)
        target.parent.mkdir(parents=True, exist_ok=True)
        part = target.with_suffix(f".{os.getpid()}.part")
        try:
            convert(_download(model, [*DESCRIPTION_FILES, "*.safetensors"]), part, model.quantization)
            part.replace(target)
        finally:
            part.unlink(missing_ok=True)
    return target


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
        "template": chat_template(model),
        "threads": model.threads or _default_threads(),
    }
    command = [sys.executable, "-m", "scratchwork.collect.local_server"]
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
            server.kill()


def _default_threads() -> int:
    """One core stays free: llama.cpp's threads wait for each other, and slow fiftyfold if one has to share."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores - 1, 8))


def _download(model: ModelSpec, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        return Path(snapshot_download(model.model, revision=model.revision, allow_patterns=patterns))
    except Exception as error:  # the hub client raises its own, its HTTP library's and the system's errors
        raise StudyError(
            f"Cannot download {model.model} from the Hugging Face hub ({type(error).__name__}).\n"
            "Check the name and the network, or give the path of a .gguf file."
        ) from None
