"""The six stages of a study, and the record that each leaves in the run folder."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from scratchwork.params import Params
from scratchwork.records import StudyError, digest

STAGES = ("extraction", "alignment", "characterization", "transplant", "contamination", "paper")
# The params that shape each stage's numbers, besides those of extraction.
SHAPED_BY = {
    "extraction": {"benchmarks", "models", "conditions", "samples", "traces", "judge", "max_turns"},
    "alignment": {"equivalence_margin", "tokenizer", "labeller"},
    "characterization": {"tokenizer", "labeller", "tree_estimate"},
    "transplant": {"donors", "donor_condition", "recipients", "arms", "rewriter", "transplant_on"},
    "contamination": {"corpora", "tau", "window"},
    "paper": set(),
}
HOW_TO_CONNECT = {"base_url", "api_key_env", "threads", "slots"}


def notebook_name(stage: str) -> str:
    return f"{STAGES.index(stage) + 1:02d}_{stage}"


def wanted_stages(params: Params) -> list[str]:
    """The stages before `paper` that these params give anything to do."""
    collects = params.traces or params.benchmarks and params.models and params.conditions
    needs = (collects, collects, collects, collects and params.recipients, params.benchmarks and params.corpora)
    return [stage for stage, need in zip(STAGES, needs, strict=False) if need]


def fingerprint(params: Params, stage: str) -> str:
    shaping = params.model_dump(
        mode="json",
        include=SHAPED_BY["extraction"] | SHAPED_BY[stage],
        exclude={"models": {"__all__": HOW_TO_CONNECT}},
        exclude_defaults=True,
    )
    return digest(shaping)


@dataclass
class StageRecord:
    stage: str
    fingerprint: str
    version: int = 1
    finished: bool = False
    skipped: str = ""  # why there was nothing to do
    basis: str = ""  # a hash of the attempts that the stage made or worked on
    findings: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    numbers: dict[str, dict[str, str]] = field(default_factory=dict)
    figures: dict[str, str] = field(default_factory=dict)  # name: caption
    tables: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    latex: list[str] = field(default_factory=list)
    models: list[str] = field(default_factory=list)
    leftovers: list[str] = field(default_factory=list)  # an earlier run's files, removed when this one finishes

    @property
    def files(self) -> list[str]:
        return [
            *(f"figures/{name}.{suffix}" for name in self.figures for suffix in ("pdf", "svg", "png")),
            *(f"tables/{name}.csv" for name in self.tables),
            *(f"tables/{name}.tex" for name in self.latex),
            *(f"frames/{name}.parquet" for name in self.frames),
        ]

    def as_json(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()


def record_path(out: Path, stage: str) -> Path:
    return out / "stages" / f"{stage}.json"


def read_record(out: Path, stage: str) -> StageRecord | None:
    """None if the stage has not run here. A damaged record counts as none, since a re-run makes it again."""
    try:
        return StageRecord(**json.loads(record_path(out, stage).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def finished_record(out: Path, stage: str, params: Params) -> StageRecord:
    """Only what these very params made, from the present attempts, so that old rows never mix with new ones."""
    record, name = read_record(out, stage), notebook_name(stage)
    if record is None or not record.finished:
        raise StudyError(f"Run {name} first: it has not finished in {out}.")
    if record.fingerprint != fingerprint(params, stage):
        raise StudyError(f"Run {name} first: its results in {out} were made with other params.")
    if stage != "extraction" and record.basis and record.basis != finished_record(out, "extraction", params).basis:
        raise StudyError(f"Run {name} first: the attempts in {out} have changed since it ran.")
    return record
