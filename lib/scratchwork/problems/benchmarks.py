"""Turn one entry of `benchmarks` into its problems."""

import re
from dataclasses import replace
from pathlib import Path

from scratchwork.params.benchmarks import BenchmarkSpec
from scratchwork.params.reading import locate
from scratchwork.problems.choices import LETTERED
from scratchwork.problems.code_tests import read_tests
from scratchwork.problems.files import read_problems, without_repeats
from scratchwork.problems.generator import generate_problems
from scratchwork.problems.hub import HubFiles, fetched_files, local_files
from scratchwork.problems.livecodebench import read_livecodebench
from scratchwork.problems.sources import SOURCES, Source
from scratchwork.problems.subsets import choose
from scratchwork.records import Benchmark, Grader, Problem, StudyError

GENERATED_SIZE = 60
CODE_KEYS = ("time_limit_s", "memory_mb", "float_tolerance")


def load_benchmark(spec: BenchmarkSpec, params_dir: Path, offline: bool = False) -> Benchmark:
    name = _source_name(spec)
    if spec.level != "easy" and name != "generated":
        raise StudyError(f"The benchmark '{spec.name}' is not generated, so it takes no `level`.")
    copy = locate(spec.path, params_dir) if spec.path else None
    source = SOURCES.get(name, Source(()))
    if name in SOURCES:
        problems, origin = _published(name, spec, copy, offline)
    elif copy:
        problems, origin = choose(_read_own(copy, spec), spec), copy.name
    else:
        problems = generate_problems(spec.size or GENERATED_SIZE, spec.seed, spec.level)
        origin = f"generated with seed {spec.seed}, {spec.level}".removesuffix(", easy")
    grader = spec.grader or source.grader
    checked = tuple(_fit_for(grader, problem, spec) for problem in problems)
    return Benchmark(spec.name, checked, grader, spec.private or source.private, origin)


def _source_name(spec: BenchmarkSpec) -> str:
    """The empty string for a user's own file."""
    name = re.sub(r"[\s-]", "_", (spec.source or spec.name).casefold())
    if spec.path and not spec.source and name not in SOURCES:
        return ""
    if name not in ("generated", *SOURCES):
        fault = f"has the unknown source '{spec.source}'" if spec.source else "needs a `path` or a `source`"
        raise StudyError(f"The benchmark '{spec.name}' {fault}. The sources are: generated, {', '.join(SOURCES)}.")
    if name == "generated" and (spec.path or spec.categories or spec.exclude_categories):
        raise StudyError(f"The benchmark '{spec.name}' is generated, so it takes no `path` and no filter.")
    return name


def _read_own(path: Path, spec: BenchmarkSpec) -> list[Problem]:
    return read_problems(path, **spec.model_dump(include={"columns", "sheet", "encoding", "first_choice"}))


def _published(name: str, spec: BenchmarkSpec, copy: Path | None, offline: bool) -> tuple[list[Problem], str]:
    source, parts = SOURCES[name], SOURCES[name].parts
    if spec.revision and len(parts) > 1:
        raise StudyError(f"'{name}' joins two sets, so one `revision` cannot serve. List each as a benchmark.")
    parts = tuple(part._replace(revision=spec.revision or part.revision) for part in parts)
    origin = f"local copy {copy.name}" if copy else " + ".join(f"{part.repository}@{part.revision}" for part in parts)
    joined = len(parts) > 1 and not (copy and not copy.is_dir())

    def paths(part: HubFiles) -> list[Path]:
        return local_files(part, copy, alone=not joined) if copy else fetched_files(part, offline)

    if name == "livecodebench":
        # Each file holds the problems that are new in its release.
        releases = [
            parts[0]._replace(pattern=f"test{name[1:] if name != 'v1' else ''}.jsonl") for name in spec.releases
        ]
        return read_livecodebench(list(dict.fromkeys(path for each in releases for path in paths(each))), spec), origin
    problems = without_repeats(
        (str(path), replace(problem, id=f"{part.name}-{problem.id}") if joined else problem)
        for part in (parts if joined else parts[:1])
        for path in paths(part)
        for problem in (source.read(path) if source.read else _read_own(path, spec))
    )
    return choose(problems, spec, source.favoured), f"{origin} ({len(problems)} problems)"


def _fit_for(grader: Grader, problem: Problem, spec: BenchmarkSpec) -> Problem:
    """A key that the grader cannot use is found now, before any call is paid for."""
    place = f"{spec.path or spec.name}, problem '{problem.id}'"
    if grader == "choice" and not LETTERED.fullmatch(problem.answer):
        raise StudyError(f"{place}: the choice grader needs a letter as the answer.")
    if grader != "code":
        return problem
    try:
        tests = read_tests(problem.answer)
    except StudyError as error:
        raise StudyError(f"{place}: {error}") from None
    limits = spec.model_dump(include={*CODE_KEYS}, exclude_none=True)
    return replace(problem, answer=tests.model_copy(update=limits).as_answer())
