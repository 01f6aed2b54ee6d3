"""A local model's GGUF file: the user's own, one from the hub, or one converted from a checkpoint."""

import glob
import importlib.util
import mmap
import os
import re
import sys
from pathlib import Path

from platformdirs import user_cache_path

from scratchwork.params import ModelSpec, locate
from scratchwork.problems.hub import download
from scratchwork.records import StudyError, digest

DESCRIPTION_FILES = ["config.json", "tokenizer.json", "chat_template.jinja"]
TEMPLATE_FIELD = b"tokenizer.chat_template\x08\0\0\0"  # the name, and the type of a string; its length follows
MOST_HEADER_BYTES = 2**27
HUB_FILE = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/(.+)")


def check_local(model: ModelSpec, params_dir: Path) -> None:
    if not all(importlib.util.find_spec(name) for name in ("xllamacpp", "gguf", "safetensors", "ml_dtypes")):
        raise StudyError(f"'{model.name}' has api: local, which needs scratchwork installed with its [local] extra.")
    if model.is_gguf and not own_file(model, params_dir) and not _hub_file(model, params_dir):
        raise StudyError(f"The model file of '{model.name}' does not exist: {locate(model.model, params_dir)}")


def _hub_file(model: ModelSpec, params_dir: Path) -> re.Match[str] | None:
    """`OWNER/REPOSITORY/FILE.gguf`, unless the user has a folder named OWNER, and so means a path."""
    named = HUB_FILE.fullmatch(model.model) if model.is_gguf else None
    return named if named and not locate(model.model.partition("/")[0], params_dir).exists() else None


def model_file(model: ModelSpec, params_dir: Path) -> Path:
    """The GGUF file to serve. A converted one is kept in the user's cache."""
    check_local(model, params_dir)
    if named := _hub_file(model, params_dir):
        repository, name = named.groups()
        if not (path := download(repository, model.revision, [all_shards(name)]) / name).is_file():
            raise StudyError(f"The hub repository {repository} has no file {name}, the model of '{model.name}'.")
        return path
    if model.is_gguf:
        return locate(model.model, params_dir)

    from scratchwork.collect.local.conversion import check_convertible, convert

    def target_for(source: str) -> Path:
        return user_cache_path("scratchwork") / "models" / f"{digest([source, model.quantization])[:24]}.gguf"

    if model.revision and target_for(model.revision).exists():
        return target_for(model.revision)
    folder = download(model.model, model.revision, DESCRIPTION_FILES)
    check_convertible(folder, model.model)
    target = target_for(folder.name)  # the hub names a snapshot's folder after its commit
    if not target.exists():
        print(f"Fetching and converting {model.model}; this happens once.", file=sys.stderr)
        target.parent.mkdir(parents=True, exist_ok=True)
        part = target.with_suffix(f".{os.getpid()}.part")
        try:
            convert(
                download(model.model, model.revision, [*DESCRIPTION_FILES, "*.safetensors"]), part, model.quantization
            )
            part.replace(target)
        finally:
            part.unlink(missing_ok=True)
    return target


def file_at_hand(model: ModelSpec, params_dir: Path) -> Path | None:
    """The model's GGUF file, if it is the user's own or has been downloaded."""
    if named := _hub_file(model, params_dir):
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(named[1], named[2], revision=model.revision)
        return Path(cached) if isinstance(cached, str) else None
    return own_file(model, params_dir)


def own_file(model: ModelSpec, params_dir: Path) -> Path | None:
    return path if model.is_gguf and (path := locate(model.model, params_dir)).is_file() else None


def all_shards(name: str) -> str:
    """A pattern for a split file's parts, which llama.cpp finds beside the first."""
    return re.sub(r"-00001(-of-\d+\.gguf)$", r"-*\1", glob.escape(name))


def own_template(path: Path) -> str | None:
    """gguf's own reader takes 13 s to get past the vocabulary."""
    if not path.stat().st_size:
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if (place := data.find(TEMPLATE_FIELD, 0, MOST_HEADER_BYTES)) < 0:
            return None
        data.seek(place + len(TEMPLATE_FIELD))
        return data.read(min(int.from_bytes(data.read(8), "little"), MOST_HEADER_BYTES)).decode(errors="replace")
