"""The files in a folder or a zip of hand-ins. Nothing is unpacked, and nothing is changed."""

import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from io import BytesIO
from itertools import islice
from pathlib import Path, PurePosixPath

from course_lib.errors import CourseError
from course_tools.intake.notebooks import LARGEST_FILE, Unreadable

MOST_FILES, LARGEST_ARCHIVE, MOST_INNER_FILES = 100_000, 20_000_000_000, 1000
LITTER = re.compile(
    r"(^|/)(__MACOSX|__pycache__|course_lib|course_tools|\.[^/]*|~\$[^/]*|Thumbs\.db|desktop\.ini)(/|$)"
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


@dataclass
class Download:
    uploads: list[Upload] = field(default_factory=list)  # with each student's own zip opened
    litter: list[str] = field(default_factory=list)  # files and folders that programs leave

    def add(self, upload: Upload) -> None:
        path = str(upload.path)
        if match := LITTER.search(path):
            self.litter.append(path[: match.end()])
        else:
            self.uploads.append(upload)


def read_download(source: Path, leave_out: Sequence[Path] = ()) -> Download:
    """`leave_out` is for the instructor's own files, which may lie among the hand-ins."""
    if not source.exists():
        raise CourseError(f"There is no {source}.")
    if source.is_dir():
        skipped = {path.resolve() for path in leave_out}
        found = list(islice(_in_folder(source, skipped), MOST_FILES + 1))
    elif source.suffix.lower() == ".zip" or zipfile.is_zipfile(source):
        try:
            found = _in_zip(zipfile.ZipFile(source), LARGEST_ARCHIVE)
        except (zipfile.BadZipFile, Unreadable) as reason:
            raise CourseError(f"{source} is refused: {reason}.") from None
    else:
        found = [file_upload(source, source.parent)]
    if len(found) > MOST_FILES:
        raise CourseError(f"{source} is refused: it holds more than {MOST_FILES:,} files.")
    download = Download()
    for upload in sorted(found, key=lambda upload: upload.path):
        is_zip = upload.path.suffix.lower() == ".zip" and not LITTER.search(str(upload.path))
        for part in _opened(upload) if is_zip else [upload]:
            download.add(part)
    download.litter = sorted(set(download.litter))
    return download


def _opened(upload: Upload) -> list[Upload]:
    """The files in a student's own zip. If none is of use, the zip stays as their hand-in."""
    try:
        with zipfile.ZipFile(BytesIO(upload.read())) as archive:
            inner = _in_zip(archive, 4 * LARGEST_FILE, MOST_INNER_FILES)
    except Exception as reason:
        return [replace(upload, size=0, fetch=partial(_refuse, f"its zip is refused: {reason}"))]

    def fetch(index: int) -> bytes:  # opens it again, so that no zip stays in memory
        return _in_zip(zipfile.ZipFile(BytesIO(upload.read())), 4 * LARGEST_FILE)[index].read()

    files = [
        replace(member, path=upload.path / member.path, fetch=partial(fetch, index))
        for index, member in enumerate(inner)
    ]
    return files if any(not LITTER.search(str(file.path)) for file in files) else [upload]


def _refuse(reason: str) -> bytes:
    raise Unreadable(reason)


def _tidy(name: str) -> PurePosixPath:
    """macOS stores Korean letters in pieces, and Windows parts folders with backslashes."""
    name = name.encode("utf-8", "replace").decode()
    return PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/")))


def file_upload(path: Path, top: Path) -> Upload:
    about = path.lstat()
    plain = stat.S_ISREG(about.st_mode)
    fetch = path.read_bytes if plain else partial(_refuse, "it is a link, and not a file")
    name = os.fsencode(path.relative_to(top).as_posix()).decode(errors="replace")  # in any locale
    return Upload(_tidy(name), about.st_mtime, about.st_size, fetch)


def _in_folder(top: Path, skipped: set[Path]) -> Iterator[Upload]:
    """A link or a folder of litter is one entry, and is not entered."""
    for folder, subfolders, files in os.walk(top):
        here, real = Path(folder), Path(folder).resolve()
        unopened = [n for n in subfolders if LITTER.search(n) or (here / n).is_symlink()]
        subfolders[:] = [n for n in subfolders if n not in unopened and real / n not in skipped]
        yield from (file_upload(here / n, top) for n in files + unopened if real / n not in skipped)


def _in_zip(archive: zipfile.ZipFile, largest: int, most: int | None = None) -> list[Upload]:
    members, most = archive.infolist(), most or MOST_FILES
    if len(members) > most:
        raise Unreadable(f"it holds more than {most:,} files")
    if sum(member.file_size for member in members) > largest:
        raise Unreadable(f"it unpacks to more than {largest // 10**6:,} MB")
    found = []
    for member in members:
        path = _tidy(_name_of(member))
        if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/", str(path)):
            raise Unreadable(f"the path {str(path)!r} leaves its folder")
        if not member.filename.endswith(("/", "\\")):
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
