"""The files of a hub data set: from a local copy, the hub's cache, or the hub."""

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


def fetched_files(files: HubFiles, offline: bool) -> list[Path]:
    """A pinned revision never changes, so once it is in the cache the hub is not asked again."""
    from huggingface_hub import errors, snapshot_download

    def snapshot(**how: Any) -> list[Path]:
        asked: dict[str, Any] = {"repo_type": "dataset", "revision": files.revision, "allow_patterns": files.pattern}
        return sorted(Path(snapshot_download(files.repository, **asked | how)).glob(files.pattern))

    # The hub's client passes on the errors of its several transports.
    with suppress(Exception):
        if (offline or re.fullmatch(r"[0-9a-f]{40}", files.revision)) and (found := snapshot(local_files_only=True)):
            return found
    if offline:
        raise StudyError(f"{files.repository} is not in the cache. Run once online, or give a local copy as `path`.")
    try:
        found = snapshot(local_files_only=False)
    except errors.GatedRepoError:
        raise StudyError(
            f"{files.repository} is gated. Accept its terms at https://huggingface.co/datasets/{files.repository}, "
            "then set HF_TOKEN or run `hf auth login`."
        ) from None
    except Exception as error:
        raise StudyError(
            f"Cannot fetch {files.repository} at {files.revision[:12]} ({type(error).__name__}). "
            "Check the connection, the revision and any HF_TOKEN, or give a local copy as `path`."
        ) from None
    if not found:
        raise StudyError(f"Got no {files.pattern} from {files.repository} at {files.revision}. Give a copy as `path`.")
    return found
