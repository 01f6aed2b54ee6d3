"""The run folder's small files. A reader sees the old one or the new one, never half of one."""

import json
import os
from pathlib import Path
from typing import Any


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        part.write_bytes(content)
        part.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # names the file that the user knows
    finally:
        part.unlink(missing_ok=True)


def json_object(source: Path | bytes | str) -> dict[str, Any]:
    """Empty for a file or a text that does not hold one."""
    try:
        value = json.loads(source.read_bytes() if isinstance(source, Path) else source)
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def read_manifest(out: Path) -> dict[str, Any]:
    return json_object(out / "manifest.json")
