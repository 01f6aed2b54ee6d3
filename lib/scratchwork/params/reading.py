"""Read and check params, and say in one line what is wrong with them."""

import difflib
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import ValidationError

from scratchwork.params.base import Spec
from scratchwork.params.study import Params
from scratchwork.records import StudyError

MOST_BYTES = 2**21
MOST_LEVELS = 32
MOST_VALUES = 200_000


class _PlainLoader(yaml.SafeLoader):
    """YAML without its surprises: `off` and `025` stay text, and a repeated key is an error."""

    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases can nest without end, or double at each level, in a few lines."""
        waiting, count = [(node, 0)], 0
        while waiting:
            part, level = waiting.pop()
            if level > MOST_LEVELS:
                raise RecursionError
            if (count := count + 1) > MOST_VALUES:
                raise yaml.MarkedYAMLError(problem=f"it holds more than {MOST_VALUES:,} values, with its aliases")
            if isinstance(part, yaml.MappingNode):
                waiting += [(inner, level + 1) for pair in part.value for inner in pair]
            elif isinstance(part, yaml.SequenceNode):
                waiting += [(inner, level + 1) for inner in part.value]
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag = super().resolve(kind, value, implicit)
        surprising = kind is yaml.ScalarNode and re.fullmatch(r"(?i)yes|no|on|off|0\d+|\d+\.\d*0|\d+(:\d+)+", value)
        return "tag:yaml.org,2002:str" if surprising or tag.endswith("timestamp") else tag


def read_params(path: Path) -> Params:
    try:
        with path.open("rb") as file:
            text = file.read(MOST_BYTES + 1)
        if len(text) > MOST_BYTES:
            raise StudyError(f"{path} is over {MOST_BYTES // 2**20} MB, too large for a params file.")
        values = yaml.load(text, _PlainLoader)
    except OSError as error:
        raise StudyError(f"Cannot read the params file {path}: {error.strerror}.") from None
    except RecursionError:
        raise StudyError(f"{path} is nested more than {MOST_LEVELS} levels deep.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise StudyError(f"{path}{line}: {error.problem}.") from None
    except yaml.YAMLError:
        raise StudyError(f"{path} is not a YAML text file.") from None
    except (ValueError, KeyError, AttributeError):  # PyYAML passes on whatever converting a value raises
        raise StudyError(f"{path} holds a number or a tagged value that cannot be read.") from None
    if not isinstance(values, dict) or not values:
        raise StudyError(f"{path} must hold keys with values, such as `samples: 2`.")
    return check_params(values, str(path))


def check_params(values: Mapping[str, Any], source: str = "params") -> Params:
    given = {key: value for key, value in values.items() if value is not None or key not in Params.model_fields}
    try:
        return Params.model_validate(given)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        raise StudyError(f"{source}: {_describe(fault)}") from None


def _describe(fault: Mapping[str, Any]) -> str:
    """Values are left out of the message, since a misplaced one may be a secret."""
    place = fault["loc"]
    if fault["type"] == "extra_forbidden":
        known = list(_spec_at(place[:-1]).model_fields)
        close = difflib.get_close_matches(str(place[-1]).lower(), known, n=1)
        within = f" in {_spell(place[:-1])}" if place[:-1] else ""
        return f"unknown key '{place[-1]}'{within}." + (f" Did you mean '{close[0]}'?" if close else "")
    if fault["type"] == "missing":
        return f"{_spell(place[:-1])} needs the key '{place[-1]}'."
    plainer = {"tuple_type": "should be a list, such as [a, b]", "model_type": "should hold keys with values"}
    message = plainer.get(fault["type"], fault["msg"].removeprefix("Value error, ").removeprefix("Input "))
    return f"{_spell(place)}: {message}." if place else f"{message}."


def _spell(place: tuple[str | int, ...]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")


def _spec_at(place: tuple[str | int, ...]) -> type[Spec]:
    spec: type[Spec] = Params
    for part in place:
        if isinstance(part, str) and part in spec.model_fields:
            annotation = spec.model_fields[part].annotation
            kinds = (annotation, *get_args(annotation))
            spec = next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Spec)), spec)
    return spec


def chosen(table: Mapping[str, Any], names: Sequence[str], built_in: Collection[str]) -> dict[str, Any]:
    """Those of a notebook's arms or interventions that params name, and every one of the user's own."""
    if unknown := [name for name in names if name not in table]:
        raise StudyError(f"Params name '{unknown[0]}', which is not in the notebook's table ({', '.join(table)}).")
    return {name: table[name] for name in (*names, *(name for name in table if name not in built_in))}


def locate(path: str, params_dir: Path) -> Path:
    """Paths in params are relative to the params file."""
    return params_dir / Path(path).expanduser()
