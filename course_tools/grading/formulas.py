"""A written answer as HTML. Its TeX becomes MathML, which needs no script; the rest stays text."""

import re
from functools import lru_cache
from html import unescape
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

LONGEST_ANSWER = 20_000  # characters that are typeset; the rest is shown as it was typed
PARTS = re.compile(
    r"(?P<block>\$\$[^$]+\$\$|\\\[.{1,1000}?\\\]"
    r"|\\begin\{(?P<name>\w+\*?)\}.{1,1000}?\\end\{(?P=name)\})"
    r"|(?P<inline>\$(?:[^$\n]|\n(?!\n))+\$(?!\d)|\\\(.{1,1000}?\\\))"
    r"|(?<![\w)*])\*\*(?P<bold>\w[^*$\n]{0,80})\*\*",
    re.S,
)
# TeX can also ask for links, styles, colours and huge spaces, which a student does not get.
KEPT = {"display", "accent", "stretchy", "fence", "form", "mathvariant", "columnalign"}


def with_formulas(text: str) -> Markup:
    pieces, done = [], 0
    for match in PARTS.finditer(text, 0, LONGEST_ANSWER):
        pieces += [escape(text[done : match.start()]), _shown(match[0], match.lastgroup or "")]
        done = match.end()
    return Markup().join([*pieces, text[done:]])


@lru_cache(4096)
def _shown(typed: str, kind: str) -> Markup:
    if kind == "bold":
        return Markup("<b>{}</b>").format(typed.strip("*"))
    if re.search(r"\\(def|let|(re)?new)|%", typed):  # a macro may never end, and % would hide text
        return escape(typed)
    tex = re.sub(r"^(\$+|\\[(\[])|(\$+|\\[)\]])$", "", typed)
    try:
        math = convert_to_element(re.sub(r"\{align(ed)?\}", "{align*}", tex), display=kind)
    except Exception:  # each fault in TeX has an error of its own
        return escape(typed)
    for element in math.iter():
        if element.tag == "mspace":
            element.attrib = dict(width="0.3em")
        else:
            element.attrib = {name: v for name, v in element.attrib.items() if name in KEPT}
        element.text = element.text and unescape(element.text)
    html = tostring(math, encoding="unicode", short_empty_elements=False)
    return Markup('<span title="{}">{}</span>').format(typed, Markup(html))
