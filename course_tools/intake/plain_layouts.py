"""Whose each file is where no platform has named them. In doubt, students are kept apart."""

import re
from collections import Counter, defaultdict

from course_tools.intake.attempts import Content, File, attempts, counting
from course_tools.intake.layouts import Layout, Owner
from course_tools.intake.people import different_people, one_person, personal_words, same_identity

Paths = dict[File, tuple[str, ...]]  # each file's path, from some folder down
NEARLY_ALL = 0.75  # of the folders are surely personal, so that one in doubt is taken to be too
SUFFIXES = re.compile(r"(\.(ipynb|py|zip|json|txt|pdf|html|docx?|hwpx?|md))+$", re.I)


def plain_owners(
    files: list[File], set_name: str, layout: Layout | None = None
) -> tuple[Layout, list[Owner]]:
    """Under `layout`; or else by folders, if most folders are surely one person's."""
    paths: Paths = {file: file.path.parts for file in files}
    wrappers = []
    while len({path[0] for path in paths.values()}) == 1 and min(map(len, paths.values())) > 1:
        wrappers.append(paths[files[0]][0])
        paths = {file: path[1:] for file, path in paths.items()}
    named = [folder for folder in wrappers if personal_words(folder, set_name)]
    is_one = layout == Layout.FOLDERS or (not layout and one_person(_names(paths), set_name))
    if named and is_one and not _folders(paths):
        zips = [folder for folder in named if folder.lower().endswith(".zip")]
        return Layout.FOLDERS, [_owner((zips or named)[-1], files, set_name)]
    if layout == Layout.FILES:
        by_folder: dict[str, list[File]] = defaultdict(list)
        for file, path in paths.items():
            by_folder["".join(f"{folder}/" for folder in path[:-1])].append(file)
        owners = [o for above, loose in by_folder.items() for o in _loose(loose, above, set_name)]
        return layout, _joined(owners, set_name)
    is_forced = layout == Layout.FOLDERS
    layout = layout or (Layout.FOLDERS if _share_personal(paths, set_name) > 0.5 else Layout.FILES)
    return layout, _joined(_owners_in(paths, "", set_name, is_forced), set_name)


def _names(paths: Paths) -> dict[File, str]:
    return {file: "/".join(path) for file, path in paths.items()}


def _folders(paths: Paths) -> dict[str, Paths]:
    folders: dict[str, Paths] = defaultdict(dict)
    for file, path in paths.items():
        if len(path) > 1:
            folders[path[0]][file] = path[1:]
    return folders


def _is_personal(folder: str, inside: Paths, set_name: str) -> bool:
    """Whether a folder is surely one person's. The files' names count only if it has one."""
    worked = [file for file in attempts(list(inside)) if file.content == Content.WORK]
    if not personal_words(folder, set_name) and len(worked) > 1:
        return same_identity({file: "" for file in worked})
    return one_person({file: "/".join(inside[file]) for file in worked}, set_name)


def _share_personal(paths: Paths, set_name: str) -> float:
    personal = [_is_personal(*folder, set_name) for folder in _folders(paths).items()]
    return sum(personal) / max(1, len(personal))


def _owners_in(paths: Paths, above: str, set_name: str, is_forced: bool = False) -> list[Owner]:
    owners, share = [], _share_personal(paths, set_name)
    for name, inside in _folders(paths).items():
        files, sure = list(inside), _is_personal(name, inside, set_name)
        is_like_the_rest = share > NEARLY_ALL and personal_words(name, set_name)
        if sure and (share > 0.5 or name.endswith(".zip") or not _tell_apart(inside, set_name)):
            owners.append(_owner(above + name, files, set_name))
        elif (is_forced or is_like_the_rest) and not different_people(files):
            owners.append(owner := _owner(above + name, files, set_name))
            if not is_forced:
                owner.questions.append("its folder may hold the work of several students")
        else:
            within = _owners_in(inside, f"{above}{name}/", set_name)
            if not different_people(files) and len(within) > 1 and not _folders(inside):
                for owner in within:
                    owner.questions.append(f"{name}/ was read as several students, and may be one")
            owners += within
    return owners + _loose([file for file in paths if len(paths[file]) == 1], above, set_name)


def _loose(loose: list[File], above: str, set_name: str) -> list[Owner]:
    """A student for each file, but one for kim.ipynb and kim.pdf."""
    owners, by_stem = [], defaultdict(list)
    for file in loose:
        by_stem[SUFFIXES.sub("", file.path.name) or file.path.name].append(file)
    for stem, files in by_stem.items():
        if len(files) == 1 or (personal_words(stem, set_name) and not different_people(files)):
            owners.append(_owner(above + stem, files, set_name))
        else:
            owners += [_owner(above + f.path.name, [f], set_name, whole=True) for f in files]
    return owners


def _tell_apart(inside: Paths, set_name: str) -> bool:
    """Whether the work in a folder is named after someone, and so needs no name from the folder."""
    worked = (path for file, path in inside.items() if file.content == Content.WORK)
    return any(personal_words("/".join(path), set_name) for path in worked)


def _owner(path: str, files: list[File], set_name: str, whole: bool = False) -> Owner:
    """Named by the path, or by the notebook's own NAME where the path names nobody."""
    label = path if whole else SUFFIXES.sub("", path) or path
    typed = "" if personal_words(label, set_name) else counting(files).name
    return Owner(f"file:{label}", typed or label, files=files)


def _joined(owners: list[Owner], set_name: str) -> list[Owner]:
    """Two are one student if both their names and the identity inside them agree."""
    kept: dict[object, Owner] = {}
    for place, owner in enumerate(sorted(owners, key=lambda owner: (len(owner.id), owner.id))):
        file, path = counting(owner.files), personal_words(owner.id[5:], set_name)
        first = kept.setdefault(
            (file.student_id, file.name, path) if file.student_id else place, owner
        )
        if first is not owner:
            first.files += owner.files
    alike = Counter(personal_words(owner.id[5:], set_name) for owner in kept.values())
    for owner in kept.values():
        has_a_double = alike[personal_words(owner.id[5:], set_name)] > 1
        if has_a_double and not counting(owner.files).student_id:
            owner.questions.append("it may be the same student as one with a similar name")
    return list(kept.values())
