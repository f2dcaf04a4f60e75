"""Reads a brand's sources of answers into one list, in which an id stands once for each language."""

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.progress import log
from supportgate_dagster.core.text import well_formed
from supportgate_dagster.knowledge.answers import fields
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.exports import answers_in, audiences_in
from supportgate_dagster.knowledge.answers.pages.furniture import without_furniture
from supportgate_dagster.knowledge.answers.sources import (
    UNKNOWN_AUDIENCE,
    Audiences,
    document,
    html_page,
    markdown,
    table,
)
from supportgate_dagster.storage.archives import unzipped
from supportgate_dagster.storage.documents import json_documents

PAGES = {
    ".md": markdown.read,
    ".markdown": markdown.read,
    ".mdx": markdown.read,
    ".html": html_page.read,
    ".htm": html_page.read,
}
DOCUMENTS = {".pdf": document.read, ".docx": document.read}
EXPORTS, TABLES = {".json", ".jsonl", ".ndjson"}, {".csv", ".tsv", ".xlsx"}
READ = {*PAGES, *DOCUMENTS, *EXPORTS, *TABLES}
# What pages are shown with. Nobody expects answers from these.
ASSETS = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|css|js|map|woff2?|ttf|eot|mp4|mov|webm)")
UNPUBLISHED_FOLDERS = {"drafts": "draft", "draft": "draft", "internal": "internal", "private": "internal"}
FORMATS = (
    "Markdown, HTML, PDF or .docx files, a sitemap's URL, "
    "a help desk's JSON export, or a table with a text column"
)
UNKNOWN_ADVICE = (
    "%s does not say who may read %r. Articles left out for that reason: %d. Export Freshdesk's folders, "
    "Help Scout's collections, or the Zendesk articles of these translations too."
)


def answer_files(source: Path) -> list[Path]:
    """The files of one source that can hold answers."""
    return [path for path in _files(source) if path == source or _suffix(path) in READ]


def _files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source] if source.exists() else []
    return sorted(
        path
        for path in source.rglob("*")
        if not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(source).parts)
        and path.is_file()
    )


def read_answers(sources: Sequence[Path], own_folder: Path | None = None) -> list[ApprovedAnswer]:
    """Those that are left out too. An answer in `own_folder` takes the place of one with the same id."""
    with ExitStack() as stack:
        folders = {
            stack.enter_context(unzipped(source)) if _suffix(source) == ".zip" else source: source
            for source in sources
        }
        imported = _distinct(_imported(folders, are_sites=True))
    has_own = own_folder is not None and answer_files(own_folder)
    own = _distinct(_imported({own_folder: own_folder}, are_sites=False)) if own_folder and has_own else []
    return _overridden(imported, own)


def _imported(sources: dict[Path, Path], are_sites: bool) -> list[ApprovedAnswer]:
    """`sources` has, for each file or folder to read, the name by which the user knows it."""
    files = {source: answer_files(source) for source in sources}
    exports = {
        path: list(json_documents(path))
        for paths in files.values()
        for path in paths
        if _suffix(path) in EXPORTS
    }
    # Where two exports disagree, the one that says "private" comes last, and counts.
    audiences = dict(sorted(audiences_in(list(exports.values())), key=lambda entry: not entry[1]))
    imported: list[ApprovedAnswer] = []
    for source, paths in files.items():
        found = [answer for path in paths for answer in _read(path, source, exports.get(path), audiences)]
        listed = (table.pages_left_out(path) for path in paths if _suffix(path) == ".csv")
        unlisted = {title: reason for each in listed for title, reason in each.items()}
        found = [replace(each, left_out=each.left_out or unlisted.get(each.title)) for each in found]
        is_folder_list = any(any(audiences_in(exports.get(path))) for path in paths)
        _name_unread(source, sources[source], found)
        if sources[source] != source:
            names = str(source), str(sources[source])
            found = [replace(each, origin=each.origin.replace(*names)) for each in found]
        if not found and not is_folder_list:
            raise InputError(f"{source} holds no answers. Give {FORMATS}.")
        if unknown := [answer for answer in found if answer.left_out == UNKNOWN_AUDIENCE]:
            log.warning(UNKNOWN_ADVICE, unknown[0].origin, unknown[0].title, len(unknown))
        imported += _without_furniture(found) if are_sites else found
    return imported


def _name_unread(source: Path, known_as: Path, found: Sequence[ApprovedAnswer]) -> None:
    failed = [each for each in found if (each.left_out or "").startswith(document.UNREADABLE)]
    if failed and len(failed) == len(found):
        raise InputError(f"{failed[0].origin} {failed[0].left_out}.")
    for answer in failed:
        log.warning("%s %s.", known_as / Path(answer.origin).relative_to(source), answer.left_out)
    unread = [
        path.relative_to(source).as_posix()
        for path in _files(source)
        if path != source and _suffix(path) not in READ and not ASSETS.fullmatch(_suffix(path))
    ]
    if unread:
        log.warning("Not read in %s: %s. Answers are read from %s.", known_as, ", ".join(unread), FORMATS)


def containing(answers: Sequence[ApprovedAnswer], search: str) -> list[ApprovedAnswer]:
    """Those with every word that a person typed, by title; first those whose titles have them."""
    words = search.casefold().split()

    def has_all(text: str) -> bool:
        return all(word in text for word in words)

    found = [each for each in answers if has_all(f"{each.id} {each.title} {each.text}".casefold())]
    return sorted(found, key=lambda each: (not has_all(each.title.casefold()), each.title.casefold()))


def _read(path: Path, source: Path, export: Any, audiences: Audiences) -> Iterator[ApprovedAnswer]:
    name = path.relative_to(source) if path != source else Path(path.name)
    if export is not None:
        found = list(answers_in(export, audiences, path))
    elif reader := (PAGES | DOCUMENTS).get(_suffix(path)):
        found = [reader(path, name.with_suffix("").as_posix())]
    elif _suffix(path) in TABLES | {".txt"}:
        found = table.read(path)
    else:
        raise InputError(f"{path} cannot be read as answers. Give {FORMATS}.")
    by_folder = [_folder_left_out(source / folder) for folder in name.parents[:-1]]
    for answer in found:
        reasons = (answer.left_out, *by_folder, None if re.search(r"\w", answer.text) else "no text")
        title, text = well_formed(str(answer.title)), well_formed(answer.text)
        yield replace(
            answer, title=title, text=text, origin=str(path), left_out=next(filter(None, reasons), None)
        )


def _without_furniture(answers: list[ApprovedAnswer]) -> list[ApprovedAnswer]:
    """Each site and each language has its own. Macros and rows that people typed have none."""
    sites: dict[tuple[str, str | None], list[ApprovedAnswer]] = {}
    for answer in answers:
        if not answer.macro and (answer.url or _suffix(Path(answer.origin)) in PAGES):
            host = (answer.url or "").partition("//")[2].partition("/")[0]
            sites.setdefault((host, answer.language), []).append(answer)
    cleared: dict[ApprovedAnswer, ApprovedAnswer] = {}
    for pages in sites.values():
        cleared.update(zip(pages, without_furniture(pages), strict=True))
    return [cleared.get(answer, answer) for answer in answers]


def _folder_left_out(folder: Path) -> str | None:
    """Notion puts a page's subpages in a folder of the page's name, with or without its id."""
    name = fields.NOTION_ID.sub("", folder.name)
    pages = (path for path in folder.parent.glob(f"{glob.escape(name)} *") if _suffix(path) in PAGES)
    parents = (path for path in pages if fields.NOTION_ID.sub("", path.stem) == name)
    reasons = (PAGES[_suffix(path)](path, name).left_out for path in parents)
    return UNPUBLISHED_FOLDERS.get(name.lower().strip("_")) or next(filter(None, reasons), None)


def _distinct(answers: list[ApprovedAnswer]) -> list[ApprovedAnswer]:
    """Of two exports of one article, the later counts. Desks number macros apart from articles."""
    articles = {answer.id for answer in answers if not answer.macro}
    kept: dict[tuple[str, str | None], ApprovedAnswer] = {}
    for answer in answers:
        if answer.macro and answer.id in articles:
            answer = replace(answer, id=f"macro-{answer.id}")
        earlier = kept.setdefault((answer.id, answer.language), answer)
        if replace(earlier, origin=answer.origin) == answer:
            continue
        if not (earlier.updated_at and answer.updated_at):
            places = " and ".join(dict.fromkeys([earlier.origin, answer.origin]))
            raise InputError(f"Two different answers in {places} have the id {answer.id!r}. Change one.")
        if answer.updated_at >= earlier.updated_at:
            kept[answer.id, answer.language] = answer
    return list(kept.values())


def _overridden(imported: list[ApprovedAnswer], own: list[ApprovedAnswer]) -> list[ApprovedAnswer]:
    """An edit gives way once its article is changed at the source on a later day. Retiring never does."""
    edits = {(answer.id, answer.language): answer for answer in own}
    kept = []
    for answer in imported:
        key = (answer.id, answer.language if (answer.id, answer.language) in edits else None)
        edit = edits.get(key)
        if edit and not edit.left_out and (answer.updated_at or "") > (edit.updated_at or "9999"):
            del edits[key]
        elif edit:
            continue
        kept.append(answer)
    return [*kept, *edits.values()]


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
