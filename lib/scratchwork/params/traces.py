"""One entry of `traces`."""

from scratchwork.params.base import Spec


class TraceSpec(Spec):
    path: str
