"""Keep report.html small enough to mail, by putting the replies that do not fit beside it."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scratchwork.storage import write_whole

REPORT = "report.html"
FOLDER = "report_files"
MOST_BYTES = 18_000_000  # mail adds a third to an attachment, and many servers stop at 25 MB
TAG_BYTES = 110  # at most, around one chunk
CHUNKS_MARKER = "<!-- chunks -->\n"
CHUNK_FILE = re.compile(r"[0-9a-f]{20}\.js")


class Report(NamedTuple):
    """The page, and the chunk in each file beside it, by the file's path from the run folder."""

    page: str
    files: dict[str, str]


def with_chunks(page: str, chunks: Sequence[str]) -> Report:
    """Put as many of the first chunks in the page as fit, and each of the others in a file.

    Such a file is a script, since a page that is opened from disk may load nothing else. It is
    named by its content, so that a report never shows another report's texts.
    """
    room = MOST_BYTES - len(page.encode()) - TAG_BYTES * len(chunks)
    tags = []
    files = {}
    for number, chunk in enumerate(chunks):
        room -= len(chunk)
        start = f'<script type="application/gzip" id="chunk-{number}"'
        if room >= 0:
            tags.append(f"{start}>{chunk}</script>\n")
        else:
            file = f"{FOLDER}/{hashlib.sha256(chunk.encode()).hexdigest()[:20]}.js"
            files[file] = chunk
            tags.append(f'{start} data-file="{file}"></script>\n')
    return Report(page.replace(CHUNKS_MARKER, "".join(tags)), files)


def write_report_files(report: Report, out: Path) -> None:
    """Write the report, and remove the files of an earlier one, whose texts may now be private."""
    for file, chunk in report.files.items():
        write_whole(out / file, f'document.currentScript.packed = "{chunk}";\n'.encode())
    write_whole(out / REPORT, report.page.encode())

    folder = out / FOLDER
    if not folder.is_dir():
        return
    for path in folder.iterdir():
        if CHUNK_FILE.fullmatch(path.name) and f"{FOLDER}/{path.name}" not in report.files:
            path.unlink()
    if not any(folder.iterdir()):
        folder.rmdir()
