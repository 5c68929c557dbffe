"""The likeness in a class: the stored findings where nothing has changed, and else new ones."""

import json
from contextlib import suppress
from hashlib import sha256

from course_tools.authoring.sources import Source
from course_tools.grading.records import GRADED, Result
from course_tools.grading.store import DAMAGE, Store
from course_tools.intake.hand_ins import HandIn
from course_tools.likeness.findings import Likeness, likeness_in
from course_tools.likeness.reference import digest_of_reference


def compared(
    source: Source, store: Store, hand_ins: list[HandIn], results: list[Result]
) -> Likeness:
    graded = [(h, r) for h, r in zip(hand_ins, results, strict=True) if r.status == GRADED]
    digest = sha256(digest_of_reference(source).encode())
    for hand_in, result in graded:
        # A result's digest covers the student's files, and all of the course's own code.
        about = result.digest, result.written, result.stray, hand_in.student, hand_in.gradebook_rows
        digest.update(json.dumps(about).encode())
    with suppress(*DAMAGE):
        return Likeness.from_data(json.loads(store.likeness())[digest.hexdigest()])
    found = likeness_in(source, [(h, r.written, r.stray) for h, r in graded])
    store.save_likeness(json.dumps({digest.hexdigest(): found}, default=vars))
    return found
