"""A brand's approved answers: where they are read from, and the folder that the console writes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

import yaml

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.progress import log
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.golden import unknown_answers
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer, today
from supportgate_dagster.knowledge.answers.reading import answer_files, read_answers
from supportgate_dagster.knowledge.answers.sites import mirror
from supportgate_dagster.knowledge.answers.sites.fetching import FetchError
from supportgate_dagster.knowledge.answers.sources import markdown
from supportgate_dagster.storage.files import file_digest, fingerprint, replace_file
from supportgate_dagster.storage.records import read_text

SAVED_FIELDS = ("id", "title", "url", "intent", "language", "valid_until", "macro")
PROBLEMS_NAMED = 10
DISMISSED = "dismissed.txt"


def brand_answers(brand: Brand) -> list[ApprovedAnswer]:
    """Every answer, in use or not. They are read again only when a file has changed."""
    sources = tuple(brand.answer_sources)
    return _read(sources, brand.answers_folder, _stamps([*sources, brand.answers_folder]))


def imported_answers(brand: Brand) -> list[ApprovedAnswer]:
    """As their sources have them, whatever was edited or retired here."""
    return _read(tuple(brand.answer_sources), None, _stamps(brand.answer_sources))


def checked_answers(brand: Brand) -> list[ApprovedAnswer]:
    """For a run. Pages read `brand_answers`, so that a faulty answer can be opened and mended."""
    answers = brand_answers(brand)
    if answer := next((each for each in answers if has_lost_intent(brand, each)), None):
        raise InputError(
            f"{answer.origin}: the answer {answer.id!r} is tied to the intent {answer.intent!r}, "
            "which this brand does not have. Correct it there or on the Answers page, or add it to "
            "intents.toml."
        )
    return answers


def has_lost_intent(brand: Brand, answer: ApprovedAnswer) -> bool:
    is_tied = bool(answer.intent and brand.taxonomy and not answer.left_out)
    return is_tied and answer.intent not in brand.taxonomy


def fetch_sites(brand: Brand) -> None:
    """Bring the copies of its sitemaps' pages up to date. A site that is down stops only the first fetch."""
    for sitemap in filter(mirror.is_sitemap, brand.settings.answers.sources):
        folder = brand.folder / mirror.folder_name(sitemap)
        try:
            done = mirror.update(sitemap, folder)
        except FetchError as error:
            done = mirror.Update(problems=[str(error)])
        problems = "; ".join(done.problems[:PROBLEMS_NAMED])
        if more := len(done.problems[PROBLEMS_NAMED:]):
            problems += f"; and {more:,} more"
        if not answer_files(folder):
            raise InputError(f"No page could be fetched from {sitemap}: {problems or 'it lists none'}.")
        log.info("%s: %d pages new or changed, %d withdrawn", sitemap, done.changed, done.withdrawn)
        if problems:
            log.warning("Not all of %s was fetched, and earlier copies stay in use: %s.", sitemap, problems)


def approved_texts(brand: Brand) -> Iterator[str]:
    """All that the brand says to any customer. Nothing is read until it is asked for."""
    yield brand.instructions
    for answer in brand_answers(brand):
        if not answer.left_out:
            yield f"{answer.title}\n{answer.text}\n{answer.url or ''}"


def describe_answers(brand: Brand) -> str:
    """How many are in use and why the others are not. It warns of what would silently go unanswered."""
    answers = checked_answers(brand)
    states = Counter(answer.state(today()) for answer in answers)
    in_use = states.pop(None, 0)
    if unknown := unknown_answers(brand.labels, {answer.id for answer in answers}):
        log.warning("The golden file names %d unknown answers, such as %r.", len(unknown), unknown[0])
    spoken = {None, *brand.settings.agent.languages}
    if foreign := sorted(answer.language or "" for answer in answers if answer.language not in spoken):
        languages = ", ".join(dict.fromkeys(foreign))
        log.warning(
            "%d answers are in %s, and are used only if agent.languages names it.", len(foreign), languages
        )
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in states.items())
    return f"{in_use:,}" + (f", and {states.total():,} left out ({reasons})" if states else "")


def answers_digest(brand: Brand) -> str:
    """Changes with the content or the name of any file, and not with where the home is."""
    roots = [*brand.answer_sources, brand.answers_folder]
    files = [(path.relative_to(root.parent), path) for root in roots for path in answer_files(root)]
    return fingerprint([(name.as_posix(), file_digest(path)) for name, path in files])


def retired_ids(folder: Path) -> frozenset[str]:
    """The answers retired in a brand's own folder. A release asks at every message, so they stop at once."""
    return _retired(folder, folder.stat().st_mtime_ns) if folder.is_dir() else frozenset()


def save_answer(brand: Brand, answer: ApprovedAnswer, replaces: ApprovedAnswer | None) -> None:
    """Write it to the brand's own folder, where it overrides an imported one. Hold the brand's lock."""
    if replaces and is_own(brand, replaces):
        path = Path(replaces.origin)
    else:
        slug = re.sub(r"[^a-z0-9]+", "-", answer.id.lower()).strip("-")[:60]
        path = brand.answers_folder / f"{slug}-{fingerprint([answer.id, answer.language])[:6]}.md"
    fields = {name: value for name, value in asdict(answer).items() if name in SAVED_FIELDS and value}
    fields |= {"updated_at": today().isoformat()} | ({"retired": True} if answer.left_out else {})
    front = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=1000)
    path.parent.mkdir(exist_ok=True)
    data = f"---\n{front}---\n{answer.text.strip()}\n".encode()
    replace_file(path, data, lambda draft: markdown.read(draft, answer.id))


def as_written(brand: Brand, answer: ApprovedAnswer) -> ApprovedAnswer:
    """With the Markdown of its file for its text, so that an edit keeps the rest as it was typed."""
    return replace(answer, text=markdown.split(Path(answer.origin))[1]) if is_own(brand, answer) else answer


def is_own(brand: Brand, answer: ApprovedAnswer) -> bool:
    path = Path(answer.origin)
    return path.is_relative_to(brand.answers_folder) and path.suffix.lower() == ".md"


def dismissed(brand: Brand) -> frozenset[str]:
    """What is no longer to be suggested: the ids of proposals, and the keys of messages."""
    path = brand.folder / DISMISSED
    return frozenset(read_text(path).split() if path.exists() else ())


def save_dismissed(brand: Brand, keys: Iterable[str]) -> None:
    """Hold the brand's lock."""
    replace_file(brand.folder / DISMISSED, "".join(f"{key}\n" for key in sorted(keys)).encode(), read_text)


def _stamps(roots: Iterable[Path]) -> object:
    paths = [path for root in roots for path in answer_files(root)]
    return tuple((path, (stat := path.stat()).st_mtime_ns, stat.st_size) for path in paths)


@lru_cache(maxsize=4)
def _read(sources: tuple[Path, ...], own_folder: Path | None, _stamps: object) -> list[ApprovedAnswer]:
    return read_answers(sources, own_folder)


@lru_cache(maxsize=64)
def _retired(folder: Path, _changed_at: int) -> frozenset[str]:
    paths = [
        path for path in answer_files(folder) if path.suffix == ".md" and b"retired" in path.read_bytes()
    ]
    answers = [markdown.read(path, path.relative_to(folder).with_suffix("").as_posix()) for path in paths]
    return frozenset(answer.id for answer in answers if answer.left_out == "retired")
