"""The tests of a code problem, which travel as JSON text in its `answer`."""

import base64
import json
import pickletools
import zlib
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveInt, ValidationError

from scratchwork.records import StudyError

MAX_UNPACKED_BYTES = 2**30
PICKLE_FRAMING = {"PROTO", "FRAME", "MEMOIZE", "BINPUT", "LONG_BINPUT", "STOP"}
PICKLE_TEXT = {"SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8"}


class Case(BaseModel):
    """For a function, `input` has one JSON argument a line and `output` is JSON."""

    model_config = ConfigDict(coerce_numbers_to_str=True)
    input: str
    output: str


class CodeTests(BaseModel):
    """With `check` the tests are Python assertions; else with `function` they are calls; else they use stdin."""

    model_config = ConfigDict(extra="forbid")
    tests: list[Case] = []
    packed: str = ""  # further tests in LiveCodeBench's packing, which is far smaller
    function: str = ""
    check: str = ""
    starter: str = ""  # runs before the reply's code, which may also continue it
    time_limit_s: PositiveInt = 6
    memory_mb: PositiveInt = 1024
    float_tolerance: NonNegativeFloat = 1e-6

    def cases(self) -> list[Case]:
        return [*self.tests, *map(Case.model_validate, unpack(self.packed))] if self.packed else self.tests

    def as_answer(self) -> str:
        return self.model_dump_json(exclude_defaults=True)


def read_tests(answer: str) -> CodeTests:
    """Takes the whole object, only its list of tests, or only its assertions."""
    try:
        if answer.lstrip().startswith(("[", "{")):
            given = json.loads(answer)
            tests = CodeTests.model_validate({"tests": given} if isinstance(given, list) else given)
        else:
            tests = CodeTests(check=answer if "assert" in answer else "")
        compile(tests.check, "check", "exec")
    except ValidationError as error:
        fault = error.errors()[0]
        raise StudyError(f"its tests are faulty at {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None
    except (ValueError, SyntaxError):
        raise StudyError("its tests are neither valid JSON nor valid Python.") from None
    if not (tests.tests or tests.packed or tests.check):
        raise StudyError('it has no tests. Give assertions, or a list such as [{"input": "1 2", "output": "3"}].')
    return tests


def unpack(packed: str) -> list[Any]:
    """Plain JSON, or base64 of zlib of a pickle of JSON text. The pickle is read as data and never loaded."""
    try:
        if packed.lstrip().startswith("["):
            return json.loads(packed)
        inflater = zlib.decompressobj()
        pickled = inflater.decompress(base64.b64decode(packed), MAX_UNPACKED_BYTES)
        if not inflater.eof:
            raise StudyError("its packed tests are cut short or larger than 1 GB.")
        content = [(op.name, text) for op, text, _ in pickletools.genops(pickled) if op.name not in PICKLE_FRAMING]
        if len(content) != 1 or content[0][0] not in PICKLE_TEXT:
            raise StudyError("its packed tests hold more than plain text, so they were not opened.")
        return json.loads(str(content[0][1]))
    except (ValueError, zlib.error):
        raise StudyError("its packed tests are damaged.") from None
