"""Read from a report.html which replies each of its links opens."""

import base64
import gzip
import json
import re
from html import unescape

import pandas as pd


def links_in(page, part=""):
    """The text and the replies of each link: all of them, or those of the table or section with the id `part`."""
    index = json.loads(re.search(r'id="index">(.*?)</script>', page, re.DOTALL)[1])
    replies = pd.DataFrame(
        {field: [values[row[place]] for row in index["rows"]] for place, (field, values) in enumerate(index["values"])}
    )
    sets = json.loads(gzip.decompress(base64.b64decode(re.findall(r'id="chunk-\d+">([^<]+)', page)[-1])))
    within = re.search(rf'id="{part}".*?</(figure|section)>', page, re.DOTALL)[0] if part else page
    found = re.findall(r'<a href="#read\?[^"]*behind=(\w+)"[^>]*>(.*?)</a>', within)
    return [(unescape(re.sub("<.*?>", "", text)), replies.iloc[sets[name]]) for name, text in found]
