"""The text of an HTML page."""

import codecs
import re
from html.parser import HTMLParser

# These may stand inside a word. Any other tag ends one.
INLINE = re.compile("a|abbr|b|big|cite|code|del|em|font|i|ins|kbd|mark|q|s|small|span|strong|tt|u|var|wbr")
UNSHOWN = frozenset({"script", "style"})


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.shown = True

    def handle_starttag(self, tag: str, attrs: list) -> None:
        self.handle_endtag(tag)
        self.shown = tag not in UNSHOWN

    def handle_endtag(self, tag: str) -> None:
        self.shown = True
        if not INLINE.fullmatch(tag):
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        if self.shown:
            self.pieces.append(data.replace("\N{SOFT HYPHEN}", ""))


def html_text(page: str) -> str:
    parser = _Text()
    # The parser gives up on a marked section that it does not know, where a browser sees a comment.
    parser.feed(page.replace("<![CDATA[", "").replace("<![", "<! ["))
    parser.close()
    return "".join(parser.pieces)


def declared_encoding(page: bytes) -> str | None:
    """What a `meta` tag or a Content-Type header says, if Python knows it."""
    found = re.search(rb"""(?i)charset\s*=\s*["']?([\w-]+)""", page[:4096])
    try:
        name = codecs.lookup(found[1].decode()).name if found else None
        # Browsers read these two as their supersets, and pages rely on it.
        return {"iso8859-1": "cp1252", "gb2312": "gb18030"}.get(name or "", name)
    except LookupError:
        return None
