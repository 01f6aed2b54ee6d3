"""The `study` object that every notebook opens first."""

import os
import re
import sys
import warnings
from collections.abc import Mapping
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import pandas as pd
from IPython.display import Image, display

from scratchwork.collect.batch import Caller
from scratchwork.collect.locks import DRIVER_VARIABLE, hold
from scratchwork.params import Params, check_params, read_params
from scratchwork.places import default_out, default_params, project
from scratchwork.problems import load_benchmark
from scratchwork.publish.files import read_table, write_figure, write_table
from scratchwork.publish.style import Style, apply_style
from scratchwork.records import Benchmark, Judge, StudyError
from scratchwork.stages import StageRecord, fingerprint, finished_record, read_record, record_path, wanted_stages
from scratchwork.storage import write_whole
from scratchwork.study.manifest import describe_benchmark, served, update_manifest

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SCREEN_DPI = 110


class NothingToDo(Exception):
    """Ends a notebook early and well."""

    def _render_traceback_(self) -> list[str]:
        return []


# Papermill counts an error of this name, and no other, as success. The real SystemExit makes IPython print a warning.
NothingToDo.__name__ = "SystemExit"


def open_study(variables: Mapping[str, Any], stage: str) -> "Study":
    """Reads the variables of a notebook's `parameters` cell. With all of them empty, it loads params/default.yaml."""
    warnings.filterwarnings("ignore", "IProgress not found")  # the download libraries ask for widgets that we never use
    given = {key: variables[key] for key in Params.model_fields if variables.get(key) not in (None, [], {}, "")}
    params = check_params(given) if given else read_params(default_params())
    usual_dir = default_params().parent if project() or not given else Path.cwd()
    params_dir, out = Path(variables.get("params_dir") or usual_dir), Path(variables.get("out") or default_out())
    return Study(stage, params, params_dir.resolve(), out.resolve(), bool(variables.get("offline")))


class Study:
    def __init__(self, stage: str, params: Params, params_dir: Path, out: Path, offline: bool = False) -> None:
        self.stage, self.params, self.params_dir, self.out, self.offline = stage, params, params_dir, out, offline
        self.cache = out / "cache"
        self.caller = Caller(params, params_dir, out, offline)
        self.inputs: dict[str, dict[str, Any]] = {}
        if os.environ.get(DRIVER_VARIABLE) != str(out):
            with hold(out, "run"):
                pass  # a notebook run by hand must not write into a folder that `scratchwork run` is filling
        earlier = read_record(out, stage)
        leftovers = sorted({*earlier.files, *earlier.leftovers}) if earlier else []
        self.record = StageRecord(stage, fingerprint(params, stage), leftovers=leftovers)
        update_manifest(out, params, stage)
        apply_style()

    @cached_property
    def benchmarks(self) -> list[Benchmark]:
        loaded = [load_benchmark(spec, self.params_dir, self.offline) for spec in self.params.benchmarks]
        self.inputs |= {benchmark.name: describe_benchmark(benchmark) for benchmark in loaded}
        return loaded

    @property
    def collects(self) -> bool:
        return "extraction" in wanted_stages(self.params)

    @property
    def style(self) -> Style:
        extraction = self.record if self.stage == "extraction" else read_record(self.out, "extraction")
        return Style(self.params, extraction.models if extraction else ())

    def judge(self, name: str) -> Judge:
        return self.caller.judge(name)

    def attempts(self) -> pd.DataFrame:
        self.record.basis = finished_record(self.out, "extraction", self.params).basis
        return self.load_frame("attempts", "extraction")

    def load_frame(self, name: str, stage: str) -> pd.DataFrame:
        record, path = finished_record(self.out, stage, self.params), self.out / "frames" / f"{name}.parquet"
        if name not in record.frames or not path.exists():
            raise StudyError(f"The {stage} notebook left no {name} in {self.out}. {record.skipped or 'Run it first.'}")
        return pd.read_parquet(path)

    def load_table(self, name: str, stage: str) -> pd.DataFrame | None:
        """None where params gave that notebook nothing to put in the table."""
        if stage not in wanted_stages(self.params) or name not in finished_record(self.out, stage, self.params).tables:
            return None
        return read_table(self.out / "tables" / f"{name}.csv")

    def say(self, text: str) -> None:
        """Plain text: nothing in it is read as Markdown, HTML or maths."""
        html = f'<p class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap">{escape(text)}</p>'
        display({"text/plain": text, "text/html": html}, raw=True)

    def find(self, text: str) -> None:
        """Says it, and makes it a finding in the report."""
        self.say(text)
        self._add(self.record.findings, text)

    def warn(self, text: str) -> None:
        """Reaches the terminal at once, and the report."""
        print(f"warning: {text}", file=sys.stderr, flush=True)
        self._add(self.record.warnings, text)

    def number(
        self, name: str, value: float, low: float | None = None, high: float | None = None, percent: bool = False
    ) -> None:
        """A headline number, which becomes a macro in numbers.tex. With `percent`, a share is printed as 0 to 100."""
        parts = {"value": value, "low": low, "high": high}
        self.record.numbers[name] = {key: _spelt(part, percent) for key, part in parts.items() if part is not None}

    def save_table(self, frame: pd.DataFrame, name: str) -> pd.DataFrame:
        write_table(frame, self.out / "tables" / f"{_checked(name)}.csv")
        self._add(self.record.tables, name)
        return frame

    def save_frame(self, frame: pd.DataFrame, name: str) -> None:
        """For later notebooks: Parquet keeps text and types exactly, which CSV does not."""
        write_whole(self.out / "frames" / f"{_checked(name)}.parquet", frame.to_parquet(index=False))
        self._add(self.record.frames, name)

    def save_figure(self, figure: "Figure", name: str, caption: str) -> None:
        import matplotlib.pyplot as plt

        write_figure(figure, self.out / "figures" / _checked(name))
        plt.close(figure)
        png = self.out / "figures" / f"{name}.png"
        display(Image(png.read_bytes(), width=round(figure.get_figwidth() * SCREEN_DPI)))
        self.say(caption)
        self.record.figures[name] = caption
        self._write_record()

    def finish(self) -> None:
        for stale in set(self.record.leftovers) - set(self.record.files):
            (self.out / stale).unlink(missing_ok=True)
        self.record.finished, self.record.leftovers = True, []
        who = served(self.caller.history)
        for name, about in who.items():
            for kind in ("providers", "served_models"):
                if len(about[kind]) > 1:
                    self.warn(f"The calls to '{name}' mix {kind.replace('_', ' ')}: {', '.join(about[kind])}.")
        self._write_record()
        update_manifest(self.out, self.params, self.stage, inputs=self.inputs, served=who)

    def stop(self, reason: str) -> NoReturn:
        """Ends the notebook here, as a success, and says why there is no more to do."""
        self.say(reason)
        self.record.skipped = reason
        self.finish()
        raise NothingToDo

    def _add(self, items: list[str], item: str) -> None:
        if item not in items:
            items.append(item)
        self._write_record()

    def _write_record(self) -> None:
        write_whole(record_path(self.out, self.stage), self.record.as_json())


def _checked(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII):
        raise StudyError(f"'{name}' cannot name a file. Use letters, digits, - and _.")
    return name


def _spelt(number: float, percent: bool) -> str:
    if pd.isna(number):
        return "n/a"
    if percent:
        return f"{number * 100:z.1f}"
    return f"{number:z,.0f}" if abs(number) >= 100 or float(number).is_integer() else f"{number:.3g}"
