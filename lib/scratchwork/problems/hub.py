"""Files of the Hugging Face hub: from a local copy, the hub's cache, or the hub."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from scratchwork.records import StudyError


class HubFiles(NamedTuple):
    repository: str
    revision: str
    pattern: str

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


def local_files(files: HubFiles, copy: Path, alone: bool = True) -> list[Path]:
    """`copy` is a file, a download of the repository, or a folder of such downloads. `alone` allows the second."""
    if not copy.is_dir():
        return [copy]
    for folder in [copy / files.name, copy / files.repository, *([copy] if alone else [])]:
        if found := sorted(folder.glob(files.pattern)) or sorted(folder.glob(Path(files.pattern).name)):
            return found
    raise StudyError(f"{copy} is no copy of {files.repository}: it lacks {files.name}/{files.pattern}.")


def download(repository: str, revision: str | None, patterns: list[str], **how: Any) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    try:
        return Path(snapshot_download(repository, revision=revision, allow_patterns=patterns, **how))
    except Exception as error:  # the hub client raises its own, its HTTP library's and the system's errors
        raise StudyError(
            f"Cannot download {repository} from the Hugging Face hub ({type(error).__name__}).\n"
            "If it is gated, accept its terms there and set HF_TOKEN. Else check the network, or name a local copy."
        ) from None


def fetched_files(files: HubFiles, offline: bool) -> list[Path]:
    """A pinned revision never changes, so once it is in the cache the hub is not asked again."""

    def snapshot(cached: bool) -> list[Path]:
        folder = download(
            files.repository, files.revision, [files.pattern], repo_type="dataset", local_files_only=cached
        )
        return sorted(folder.glob(files.pattern))

    with suppress(StudyError):
        if (offline or re.fullmatch(r"[0-9a-f]{40}", files.revision)) and (found := snapshot(cached=True)):
            return found
    if offline:
        raise StudyError(f"{files.repository} is not in the cache. Run once online, or give a local copy as `path`.")
    if not (found := snapshot(cached=False)):
        raise StudyError(f"Got no {files.pattern} from {files.repository} at {files.revision}. Give a copy as `path`.")
    return found
