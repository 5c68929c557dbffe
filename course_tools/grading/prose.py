"""Markdown as Jupyter shows it, less whatever could run, fetch, or lead somewhere else."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from course_tools.grading.formulas import typeset

LONGEST = 20_000  # characters that are rendered; the rest is shown as it was typed
# As in Jupyter, formulas are taken out first, since Markdown would read their * and _ as its own.
PARTS = re.compile(
    r"(?P<code>```.*?```|`[^`\n]+`|\\\$)"
    r"|(?P<block>\$\$[^$]+\$\$|\\\[.{1,1000}?\\\]"
    r"|\\begin\{(?P<name>\w+\*?)\}.{1,1000}?\\end\{(?P=name)\})"
    r"|(?P<inline>\$(?:[^$\n]|\n(?!\n))+\$(?!\d)|\\\(.{1,1000}?\\\))",
    re.S,
)
PLACE = "\ue000"  # stands on both sides of a formula's number
TAGS = """b blockquote br code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i img kbd li ol p pre s
    small span strong sub sup table tbody td tfoot th thead tr u ul"""
NUMBERS = dict(td={"colspan", "rowspan"}, th={"colspan", "rowspan"}, ol={"start"})
UNSHOWN = "a caption center details figcaption figure font script style summary"
# Any other < is prose, as in `a<b and c>d`, `0<beta<1` or the mean <g>.
TAG_OR_SIGN = re.compile(
    rf"""(?P<tag><!--.*?-->|</?(?:{"|".join(TAGS.split() + UNSHOWN.split())})"""
    r"""(?:\s+(?:open|[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+)))*\s*/?>)|<""",
    re.I | re.S,
)


def _address_after_a_link(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    opening = next(tokens[k] for k in reversed(range(at)) if tokens[k].type == "link_open")
    address = "" if opening.markup == "autolink" else escape(opening.attrs["href"])
    return f" <small>({address})</small>" if address else ""


def _tags_and_text(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    return TAG_OR_SIGN.sub(lambda match: match["tag"] or "&lt;", tokens[at].content)


MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKDOWN.add_render_rule("link_close", _address_after_a_link)
MARKDOWN.add_render_rule("html_inline", _tags_and_text)
MARKDOWN.add_render_rule("html_block", _tags_and_text)  # a paragraph that begins with a tag
TYPED_BY_A_MARKER = MarkdownIt("js-default", dict(breaks=True))  # where HTML is only text
TYPED_BY_A_MARKER.add_render_rule("link_close", _address_after_a_link)


def rendered(
    text: str,
    picture: Callable[[str], Markup | None] | None = None,
    markdown: MarkdownIt = MARKDOWN,
) -> Markup:
    """`picture` gives the HTML for an address that may be shown. No other picture is."""
    formulas: list[Markup] = []

    def take_out(match: re.Match[str]) -> str:
        if match["code"]:
            return match[0]
        formulas.append(typeset(match[0], "block" if match["block"] else "inline"))
        return f"{PLACE}{len(formulas) - 1}{PLACE}"

    def put_back(match: re.Match[str]) -> str:
        if match["formula"]:
            return "".join(formulas[int(match["formula"]) :][:1])
        shown = picture and picture(match["address"] or "")
        return shown or "<small>[a picture that is not in the notebook]</small>"

    html = _cleaned(PARTS.sub(take_out, text[:LONGEST].replace(PLACE, "")), markdown)
    places = rf'{PLACE}(?P<formula>[0-9]{{1,5}}){PLACE}|<img(?: src="(?P<address>[^"]*)")?>'
    shown = Markup(re.sub(places, put_back, html))
    return shown + as_typed(text[LONGEST:]) if text[LONGEST:] else shown


@lru_cache(4000)  # several pages show the same answer
def _cleaned(text: str, markdown: MarkdownIt) -> str:
    return nh3.clean(
        markdown.render(text),
        tags=set(TAGS.split()),
        clean_content_tags=set(),
        attributes={"*": set(), "img": {"src"}, **NUMBERS},
        attribute_filter=_if_harmless,
        link_rel=None,
    )


def _if_harmless(_: str, attribute: str, value: str) -> str | None:
    allowed = r"pictures/[0-9a-f]+\.[a-z]+" if attribute == "src" else "[0-9]{1,2}"
    return value if re.fullmatch(allowed, value) else None


def comment(text: str) -> Markup:
    return rendered(text, markdown=TYPED_BY_A_MARKER)


def as_typed(text: str) -> Markup:
    return Markup('<p class="text">{}</p>').format(text)
