"""What the search page looks through: each section's paragraphs, and never a solution."""

from dataclasses import asdict, dataclass, field

from course_tools.book.markup import Block, Kind
from course_tools.book.pages import Code, Editable, Page
from course_tools.book.worker.messages import as_json


@dataclass
class Section:
    path: str
    title: str  # of its page
    heading: str
    id: str
    paragraphs: list[tuple[str, str]] = field(default_factory=list)  # each one's id and text


def index_of(pages: list[Page]) -> bytes:
    """As a script, since a page that is opened from disk can fetch nothing."""
    sections: list[Section] = []
    for page in pages:
        sections.append(Section(page.path, page.title, "", ""))
        for part in page.parts:
            match part:
                case Block(kind=Kind.HEADING):
                    sections.append(Section(page.path, page.title, part.text, part.id))
                case Block() if part.text and part.kind != Kind.FOLD:  # a fold holds an answer
                    sections[-1].paragraphs.append((part.id, part.text))
                case Code(editable=Editable(problem=name)) if name:  # which `check` calls it by
                    sections[-1].paragraphs.append((sections[-1].id, name))
    kept = [asdict(section) for section in sections if section.heading or section.paragraphs]
    return f"window.bookSections = {as_json(kept)};".encode()
