"""Run a model's program as a real process in bubblewrap: no network, no environment, no files of the user's."""

import contextlib
import errno
import json
import os
import platform
import shutil
import signal
import struct
import subprocess
import sys
import sysconfig
import tempfile
import threading
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from scratchwork.records import StudyError

OUTPUT_BYTES = 16 * 2**20
SCRATCH_BYTES = 16 * 2**20
WALL_TIME_FACTOR = 3  # the limit is on CPU time, so that a busy machine fails no program; this ends one that sleeps
# These two stop a memoized function a few thousand calls deep, whatever its stack and its recursion limit.
CAPS_RECURSION_IN_C = sys.version_info[:2] in ((3, 12), (3, 13))
# For each processor: its code in seccomp, the number of clone, and those of fork and vfork.
SYSTEM_CALLS = {"x86_64": (0xC000003E, 56, (57, 58)), "aarch64": (0xC00000B7, 220, ())}

Ending = Literal["finished", "crashed", "timeout", "memory_limit", "output_limit", "error"]


class Outcome(NamedTuple):
    ending: Ending
    output: str
    last_error: str


def check_sandbox(allow_unsandboxed: bool = False) -> bool:
    """Whether programs will run in the sandbox. Raises where there is none and the user has not opted in."""
    if os.name != "posix":
        raise StudyError("The code grader needs Linux or macOS. On Windows, use WSL.")
    if not shutil.which("bwrap"):
        fault = "bubblewrap is not installed (`apt install bubblewrap`; Linux only)"
    elif platform.machine() not in SYSTEM_CALLS:
        fault = f"the sandbox does not support {platform.machine()}"
    else:
        trial = run_program({"kind": "stdin", "sources": ["print(1)"]}, "", 10, 1024, sandboxed=True)
        if trial.output == "1\n":
            return True
        fault = f"bubblewrap does not work here ({trial.last_error})"
    if allow_unsandboxed:
        return False
    raise StudyError(
        f"Model-written code is run only in a sandbox, and {fault}.\n"
        "To run it anyway, with access to your files and network, set `allow_unsandboxed_code: true`."
    )


def run_program(
    job: dict[str, Any],
    stdin: str,
    time_limit_s: int,
    memory_mb: int,
    sandboxed: bool,
    output_bytes: int = OUTPUT_BYTES,
) -> Outcome:
    """All streams are files, so the kernel's limit on file size bounds the output and no pipe can block."""
    packages = sorted({sysconfig.get_path("purelib"), sysconfig.get_path("platlib")})
    limits = {"time_limit_s": time_limit_s, "memory_bytes": memory_mb * 2**20, "output_bytes": output_bytes}
    python = str(Path(getattr(sys, "_base_executable", sys.executable)).resolve())
    with contextlib.ExitStack() as stack:

        def file_of(content: bytes = b"") -> IO[bytes]:
            file = stack.enter_context(tempfile.TemporaryFile())
            file.write(content)
            file.seek(0)
            return file

        passed = [file_of(json.dumps(job | limits | {"packages": packages}).encode()).fileno()]
        runner = Path(__file__).with_name("runner.py").read_text(encoding="utf-8")
        command = [python, "-I", "-S", "-B", "-X", "utf8", "-c", runner, str(passed[0])]
        if sandboxed:
            passed.append(file_of(_no_new_processes()).fileno())
            command = [*_bubblewrap([python, *packages]), "--seccomp", str(passed[1]), *command]
        stdout, stderr = file_of(), file_of()
        process = subprocess.Popen(
            command,
            stdin=file_of(stdin.encode(errors="replace")),
            stdout=stdout,
            stderr=stderr,
            env={},
            cwd=stack.enter_context(tempfile.TemporaryDirectory()),
            pass_fds=passed,
            start_new_session=True,
        )
        _wait(process, WALL_TIME_FACTOR * time_limit_s + 1)
        output, errors = (
            os.pread(file.fileno(), output_bytes, 0).decode(errors="replace") for file in (stdout, stderr)
        )
    last_error = errors.strip().rpartition("\n")[2][:200]
    if CAPS_RECURSION_IN_C and last_error.startswith("RecursionError") and not job.get("plain_cache"):
        return run_program(job | {"plain_cache": True}, stdin, time_limit_s, memory_mb, sandboxed, output_bytes)
    return Outcome(_ending(process.returncode, errors), output, last_error)


def _wait(process: subprocess.Popen[bytes], seconds: float) -> None:
    """Kills it when the time is up. Whatever happens, nothing of its group is left."""

    def end_group() -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)

    timer = threading.Timer(seconds, end_group)
    timer.start()
    try:
        process.wait()
    finally:
        timer.cancel()
        end_group()
        process.wait()


def _ending(code: int, errors: str) -> Ending:
    stopped_by = -code if code < 0 else code - 128  # bubblewrap reports a signal as a shell does
    if "started\n" not in errors[:10_000]:
        return "error"
    if stopped_by in (signal.SIGXCPU, signal.SIGKILL):
        return "timeout"
    if stopped_by == signal.SIGXFSZ:
        return "output_limit"
    if code == 0:
        return "finished"
    return "memory_limit" if "MemoryError" in errors[-500:] else "crashed"


def _bubblewrap(needed: list[str]) -> list[str]:
    libraries = [str(Path(sys.base_prefix) / name) for name in ("lib", "lib64")]
    visible = ["/usr", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", *libraries]
    visible += [*(os.path.realpath(path) for path in libraries), *needed]
    return [
        str(shutil.which("bwrap")),
        *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--clearenv"),
        *("--dev", "/dev", "--size", str(SCRATCH_BYTES), "--tmpfs", "/tmp", "--chdir", "/tmp"),
        *(part for path in dict.fromkeys(visible) for part in ("--ro-bind-try", path, path)),
        *("--proc", "/proc", "--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"),
    ]


def _no_new_processes() -> bytes:
    """A seccomp filter that allows threads alone, so that the limits of one process bound the whole program.

    The usual limit on the number of processes does not hold for root, which is who runs most containers.
    """
    processor, clone, forks = SYSTEM_CALLS[platform.machine()]
    load, if_equal, if_at_least, if_bits, give = 0x20, 0x15, 0x35, 0x45, 0x06
    allow, refuse, unknown = 0x7FFF0000, 0x50000 | errno.EPERM, 0x50000 | errno.ENOSYS
    clone3, clone_thread, x32_calls = 435, 0x10000, 0x40000000
    # Each line: operation, lines to skip if true, lines to skip if false, value.
    program = [
        *[(load, 0, 0, 4), (if_equal, 1, 0, processor), (give, 0, 0, refuse)],
        *[(load, 0, 0, 0), (if_at_least, 0, 1, x32_calls), (give, 0, 0, refuse)],
        *[(if_equal, 0, 1, clone3), (give, 0, 0, unknown)],  # its flags cannot be read, and libc falls back on clone
        *[line for fork in forks for line in ((if_equal, 0, 1, fork), (give, 0, 0, refuse))],
        *[(if_equal, 0, 3, clone), (load, 0, 0, 16), (if_bits, 1, 0, clone_thread), (give, 0, 0, refuse)],
        (give, 0, 0, allow),
    ]
    return b"".join(struct.pack("HBBI", *line) for line in program)
