"""The files in a folder or a zip of hand-ins. Nothing is unpacked, and nothing is changed."""

import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from io import BytesIO
from itertools import islice
from pathlib import Path, PurePosixPath

from course_lib.errors import CourseError
from course_tools.intake.notebooks import LARGEST_FILE, Unreadable

MOST_FILES, LARGEST_ARCHIVE, MOST_INNER_FILES = 100_000, 20_000_000_000, 1000
LITTER = re.compile(
    r"(^|/)(__MACOSX|__pycache__|course_lib|\.[^/]*|~\$[^/]*|Thumbs\.db|desktop\.ini)(/|$)"
    r"|(~|:Zone\.Identifier)$",
    re.I,
)


@dataclass
class Upload:
    path: PurePosixPath  # within the hand-ins; a file in a student's own zip lies below its name
    modified: float
    size: int
    fetch: Callable[[], bytes]

    def read(self) -> bytes:
        if self.size > LARGEST_FILE:
            raise Unreadable(f"the file is larger than {LARGEST_FILE // 10**6} MB")
        try:
            return self.fetch()
        except Unreadable:
            raise
        except Exception as error:  # each kind of compression has errors of its own
            raise Unreadable(f"the file cannot be read ({type(error).__name__})") from None


def uploads_in(source: Path, leave_out: Path | None = None) -> list[Upload]:
    if not source.exists():
        raise CourseError(f"There is no {source}.")
    if source.is_dir():
        found = list(islice(_in_folder(source, leave_out), MOST_FILES + 1))
    elif source.suffix.lower() == ".zip" or zipfile.is_zipfile(source):
        try:
            found = _in_zip(zipfile.ZipFile(source), LARGEST_ARCHIVE)
        except (zipfile.BadZipFile, Unreadable) as reason:
            raise CourseError(f"{source} is refused: {reason}.") from None
    else:
        found = [_file(source, source.parent)]
    if len(found) > MOST_FILES:
        raise CourseError(f"{source} is refused: it holds more than {MOST_FILES:,} files.")
    return sorted(found, key=lambda upload: upload.path)


def opened(upload: Upload) -> list[Upload]:
    """The files in a student's own zip; any other upload as it is."""
    if upload.path.suffix.lower() != ".zip":
        return [upload]
    try:
        with zipfile.ZipFile(BytesIO(upload.read())) as archive:
            if len(archive.infolist()) > MOST_INNER_FILES:
                raise Unreadable(f"it holds more than {MOST_INNER_FILES:,} files")
            inner = _in_zip(archive, 4 * LARGEST_FILE)
    except Exception as reason:
        return [
            Upload(
                upload.path, upload.modified, 0, partial(_refuse, f"its zip is refused: {reason}")
            )
        ]

    def fetch(index: int) -> bytes:  # opens it again, so that no zip stays in memory
        return _in_zip(zipfile.ZipFile(BytesIO(upload.read())), 4 * LARGEST_FILE)[index].read()

    files = (
        Upload(upload.path / u.path, u.modified, u.size, partial(fetch, i))
        for i, u in enumerate(inner)
    )
    return list(files) or [upload]


def _refuse(reason: str) -> bytes:
    raise Unreadable(reason)


def _tidy(name: str) -> PurePosixPath:
    """macOS stores Korean letters in pieces, and Windows parts folders with backslashes."""
    name = name.encode("utf-8", "replace").decode()
    return PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/")))


def _file(path: Path, top: Path) -> Upload:
    about = path.lstat()
    plain = stat.S_ISREG(about.st_mode)
    fetch = path.read_bytes if plain else partial(_refuse, "it is a link, and not a file")
    return Upload(_tidy(path.relative_to(top).as_posix()), about.st_mtime, about.st_size, fetch)


def _in_folder(top: Path, leave_out: Path | None) -> Iterator[Upload]:
    skipped = leave_out and leave_out.resolve()
    for folder, subfolders, files in os.walk(top):
        here = Path(folder)
        files += [name for name in subfolders if (here / name).is_symlink()]
        subfolders[:] = [
            n for n in subfolders if not LITTER.search(n) and (here / n).resolve() != skipped
        ]
        yield from (_file(here / name, top) for name in files if not LITTER.search(name))


def _in_zip(archive: zipfile.ZipFile, largest: int) -> list[Upload]:
    members = archive.infolist()
    if len(members) > MOST_FILES:
        raise Unreadable(f"it holds more than {MOST_FILES:,} files")
    if sum(member.file_size for member in members) > largest:
        raise Unreadable(f"it unpacks to more than {largest // 10**6:,} MB")
    found = []
    for member in members:
        path = _tidy(_name_of(member))
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/", str(path)):
            raise Unreadable(f"the path {str(path)!r} leaves its folder")
        if not member.filename.endswith(("/", "\\")) and not LITTER.search(str(path)):
            modified = 0.0
            with suppress(ValueError, OverflowError):
                modified = datetime(*member.date_time).timestamp()
            found.append(
                Upload(path, modified, member.file_size, partial(_member, archive, member))
            )
    return found


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as file:
        return file.read(LARGEST_FILE + 1)  # bounded even if the archive understates its size


def _name_of(member: zipfile.ZipInfo) -> str:
    """A name that is not flagged as Unicode is UTF-8 from macOS, and CP949 from Korean Windows."""
    for encoding in ("utf-8", "cp949") if not member.flag_bits & 0x800 else ():
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode(encoding)
    return member.filename
