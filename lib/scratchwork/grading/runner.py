"""Runs one program within the sandbox. It is passed as text to a bare interpreter, so it imports only the stdlib.

Its argument is a file descriptor with the job. Expected outputs are not in the job, so a program cannot read them.
"""

import contextlib
import functools
import importlib
import json
import os
import resource
import signal
import sys
import threading
import types
from typing import Any

# What LiveCodeBench lets programs take for granted. `builtins` follows `math` and `operator`, to restore `pow`.
STARRED = (
    "string re datetime collections heapq bisect copy math random statistics itertools functools operator io sys json "
    "builtins typing"
)
STACK_BYTES = 2**28
THREAD_STACK_BYTES = 2**23


def widen_stack() -> None:
    """Room for deep recursion, where the system allows it."""
    before, most = resource.getrlimit(resource.RLIMIT_STACK)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, most))
    if sys.version_info >= (3, 14) and resource.getrlimit(resource.RLIMIT_STACK)[0] != before:
        os.execv(sys.executable, sys.orig_argv)  # this Python measures its stack once, as it starts
    threading.stack_size(THREAD_STACK_BYTES)  # or each thread would reserve as much, and pass the memory limit


def use_plain_cache() -> None:
    """Swaps `lru_cache` and `cache` for functools' own fallback, which is slower but does not recurse through C."""
    sys.modules["_functools"] = None  # type: ignore[assignment]
    importlib.reload(functools)


def limit(job: dict[str, Any]) -> None:
    limits = {
        resource.RLIMIT_CPU: (job["time_limit_s"], job["time_limit_s"] + 1),
        resource.RLIMIT_AS: (job["memory_bytes"],) * 2,
        resource.RLIMIT_FSIZE: (job["output_bytes"],) * 2,
        resource.RLIMIT_NOFILE: (64, 64),
        resource.RLIMIT_CORE: (0, 0),
    }
    for kind, bounds in limits.items():
        with contextlib.nullcontext() if sys.platform == "linux" else contextlib.suppress(ValueError, OSError):
            resource.setrlimit(kind, bounds)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)


def prepare(job: dict[str, Any]) -> dict[str, Any]:
    """Only a stdin program is `__main__`, so that a function's own demonstration does not run."""
    sys.path += job["packages"]
    sys.argv = ["solution.py"]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy's buffers for every core would use up the memory limit
    sys.setrecursionlimit(50_000)
    sys.set_int_max_str_digits(0)
    module = types.ModuleType("__main__" if job["kind"] == "stdin" else "solution")
    sys.modules[module.__name__] = module
    names = vars(module)
    starred = ["typing"] if job["kind"] == "check" else STARRED.split()
    exec("\n".join(f"from {name} import *" for name in starred), names)
    exec("\n".join(f"import {name}" for name in starred), names)
    names["exit"] = names["quit"] = sys.exit
    return names


def run(job: dict[str, Any], names: dict[str, Any]) -> None:
    if job["kind"] != "stdin":  # what a function prints is not its result
        result, arguments = os.fdopen(os.dup(1), "w"), sys.stdin.read()
        os.dup2(2, 1)
    for source in job["sources"]:
        exec(compile(source, "solution.py", "exec"), names)
    if job["kind"] == "stdin":
        return
    if job["kind"] == "call":
        name = job["function"]
        function = getattr(names["Solution"](), name) if hasattr(names.get("Solution"), name) else names[name]
        value = function(*(json.loads(line) for line in arguments.split("\n") if line.strip()))
        result.write(json.dumps(value, default=lambda other: other.tolist()))
    else:
        result.write(job["token"])
    result.close()


if __name__ == "__main__":
    widen_stack()
    with open(int(sys.argv[1])) as file:
        job = json.load(file)
    limit(job)
    if job.get("plain_cache"):
        use_plain_cache()
    names = prepare(job)
    os.write(2, b"started\n")
    run(job, names)
