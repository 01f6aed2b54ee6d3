"""One entry of `corpora`."""

from scratchwork.params.base import Name, Spec


class CorpusSpec(Spec):
    name: Name
    path: str
    text_field: str = "text"
