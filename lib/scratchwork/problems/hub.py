"""The files of a hub data set: from a local copy, the hub's cache, or the hub."""

import re
from pathlib import Path
from typing import NamedTuple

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
    pinned = re.fullmatch(r"[0-9a-f]{40}", files.revision)
    if (pinned or offline) and (found := _snapshot(files, cache_only=True)):
        return found
    if offline:
        raise StudyError(f"{files.repository} is not in the cache. Run once online, or give a local copy as `path`.")
    if found := _snapshot(files, cache_only=False):
        return found
    raise StudyError(f"Got no {files.pattern} from {files.repository} at {files.revision}. Give a copy as `path`.")


def _snapshot(files: HubFiles, cache_only: bool) -> list[Path]:
    from huggingface_hub import errors, snapshot_download

    try:
        folder = snapshot_download(
            files.repository,
            repo_type="dataset",
            revision=files.revision,
            allow_patterns=files.pattern,
            local_files_only=cache_only,
        )
    except errors.GatedRepoError:
        raise StudyError(
            f"{files.repository} is gated. Accept its terms at https://huggingface.co/datasets/{files.repository}, "
            "then set HF_TOKEN or run `hf auth login`."
        ) from None
    except Exception as error:  # the hub's client passes on the errors of its several transports
        if cache_only:
            return []
        raise StudyError(
            f"Cannot fetch {files.repository} at {files.revision[:12]} ({type(error).__name__}). "
            "Check the connection, the revision and any HF_TOKEN, or give a local copy as `path`."
        ) from None
    return sorted(Path(folder).glob(files.pattern))
