"""Run the notebooks in order with papermill."""

import logging
import os
import signal
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from scratchwork.collect.locks import DRIVER_VARIABLE, hold
from scratchwork.params import Params
from scratchwork.places import notebook_file
from scratchwork.records import StudyError
from scratchwork.stages import STAGES, notebook_name, read_record


def run_study(params: Params, params_dir: Path, out: Path, offline: bool = False, only: Sequence[str] = ()) -> None:
    variables = params.model_dump(mode="json", exclude_unset=True)
    # `samples` is always passed, since a notebook that is given nothing would load the default study.
    variables |= {"samples": params.samples, "out": str(out), "params_dir": str(params_dir), "offline": offline}
    for noisy in ("papermill", "traitlets"):
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    with hold(out, "run"):
        (out / "notebooks").mkdir(exist_ok=True)
        for stage in (stage for stage in STAGES if stage in only or not only):
            name, started = notebook_name(stage), time.monotonic()
            print(name, flush=True)
            _execute(notebook_file(name, params_dir), out / "notebooks" / f"{name}.ipynb", variables)
            if record := read_record(out, stage):
                for line in filter(None, [*record.findings, record.skipped]):
                    print(f"  {line}")
            print(f"  done in {time.monotonic() - started:.0f} s", flush=True)


def _execute(source: Path, target: Path, variables: dict[str, Any]) -> None:
    # With no folders to search, the kernel is this interpreter, whatever kernels the user has registered.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), transport_encryption="auto")
    os.environ[DRIVER_VARIABLE] = variables["out"]
    # Off the main thread, papermill leaves Ctrl-C alone; on it, it would kill the kernel with calls in flight.
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(_papermill, source, target, variables, manager)
        interrupts = 0
        while not running.done():
            try:
                running.exception()
            except KeyboardInterrupt:
                interrupts += 1
                _signal(manager, signal.SIGINT if interrupts == 1 else signal.SIGTERM)
    _signal(manager, signal.SIGTERM)
    if interrupts:
        raise KeyboardInterrupt
    try:
        running.result()
    except papermill.PapermillExecutionError as error:
        if error.ename == StudyError.__name__:
            raise StudyError(error.evalue) from None
        cause = f"{error.ename}: {(error.evalue.splitlines() or [''])[0]}"
        raise StudyError(f"{source.name} failed with {cause}\nThe traceback is in {target}.") from None
    except DeadKernelError:
        raise StudyError(f"The kernel of {source.name} died, perhaps out of memory. Run again to resume.") from None


def _papermill(source: Path, target: Path, variables: dict[str, Any], manager: AsyncKernelManager) -> None:
    def literal(path: Path) -> str:
        return str(path).replace("{", "{{").replace("}", "}}")  # papermill formats its paths

    papermill.execute_notebook(
        literal(source),
        literal(target),
        variables,
        kernel_name="python3",
        km=manager,
        progress_bar=False,
        request_save_on_cell_execute=False,
        stderr_file=sys.stderr,
    )


def _signal(manager: AsyncKernelManager, number: int) -> None:
    process = getattr(manager.provisioner, "process", None)
    if process:
        process.send_signal(number)
