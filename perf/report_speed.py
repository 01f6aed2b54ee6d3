"""Open the report of a study of the paper's size in Chromium, beside a bare page that holds the same packed texts.

python perf/report_speed.py [--traces 3000] [--chars 33000]

The traces are synthetic, and so are their episodes. They stand in for size alone.
"""

import argparse
import json
import random
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import psutil
from analysis_scale import write_study
from playwright.sync_api import sync_playwright

from scratchwork.collect.prompts import tool_call
from scratchwork.params import Params
from scratchwork.publish.report import render_report
from scratchwork.publish.style import Style
from scratchwork.publish.terms import MEANINGS
from scratchwork.records import EPISODES

MOST_SECONDS = 3


def write_report(folder: Path, traces: int, chars: int) -> Path:
    draw = random.Random(2026)
    attempts = pd.read_json(write_study(folder, traces, chars) / "traces.jsonl", lines=True, dtype={"reply": "str"})
    units = attempts.trace.map(lambda trace: trace.strip().split("\n\n"))
    attempts = attempts.assign(
        benchmark="synthetic",
        statement=attempts.problem,
        problem_id=attempts.groupby("problem").ngroup().astype(str),
        sample=attempts.groupby(["problem", "model", "condition"]).cumcount(),
        status="complete",
        trace_chars=attempts.trace.str.len(),
        units=units,
        labels=units.map(lambda each: draw.choices(EPISODES, k=len(each))),
        labeller="chance",
        conversation=[
            json.dumps(
                {
                    "messages": [
                        {"role": "user", "content": asked},
                        {"role": "assistant", "tool_calls": [tool_call("1", trace)]},
                    ]
                }
            )
            for asked, trace in zip(attempts.problem, attempts.trace, strict=True)
        ],
    )
    empty = ["records", "warnings", "tables", "provenance", "published_figures", "published_tables"]
    content = dict.fromkeys([*empty, "facts", "more_tables"], ()) | {"heading": "Findings", "meanings": MEANINGS}
    page = render_report(folder, attempts, Style(Params()), title="", params="", **content)
    chunks = re.findall(r'<script type="application/gzip".*', page)
    (folder / "bare.html").write_text("<!doctype html><meta charset=utf-8>" + "\n".join(chunks))
    (folder / "report.html").write_text(page, encoding="utf-8")
    return folder / "report.html"


def timed(name: str, action: Callable[[], object]) -> float:
    """Returns the CPU seconds of all the browser's processes: its time on one core that it has to itself."""

    def used() -> dict[int, float]:
        return {each.pid: sum(each.cpu_times()[:2]) for each in psutil.Process().children(recursive=True)}

    before, start = used(), time.perf_counter()
    action()
    seconds, cpu = time.perf_counter() - start, sum(now - before.get(pid, 0) for pid, now in used().items())
    print(f"{name:32} {seconds:5.1f} s {cpu:5.1f} CPU s", flush=True)
    return cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traces", type=int, default=3000)
    parser.add_argument("--chars", type=int, default=33_000, help="the mean length of a trace")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        report = write_report(Path(scratch, "study"), options.traces, options.chars)
        print(f"report.html is {report.stat().st_size / 1e6:.0f} MB")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page()
        page.set_default_timeout(300_000)
        page.wait_for_timeout(5000)  # the browser's own start is no part of it
        bare = timed("the bare page loads", lambda: page.goto(report.with_name("bare.html").as_uri()))
        page.goto("about:blank")
        page.wait_for_timeout(3000)
        shown = timed(
            "the report shows its top",
            lambda: (page.goto(report.as_uri(), wait_until="commit"), page.wait_for_selector("h1")),
        )
        whole = shown + timed("the rest of it loads", page.wait_for_load_state)
        timed(
            "the reader shows two traces",
            lambda: (page.click("a[href='#read']"), page.wait_for_selector("#right .map")),
        )
        searched = "#count:has-text('No attempts match')"
        timed("a search reads every trace", lambda: (page.fill("#search", "absent!"), page.wait_for_selector(searched)))
    print(f"loaded in {whole:.1f} CPU s (wanted: under {MOST_SECONDS}), {whole / bare:.2f} times the bare page")
    return 0 if whole < MOST_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
