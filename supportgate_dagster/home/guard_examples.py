"""A brand's own examples: `guards/KIND.txt` for messages, `guards/drafts/KIND.txt` for drafts."""

from pathlib import Path

from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.settings.brand import BrandSettings


def with_guard_examples(settings: BrandSettings, folder: Path) -> BrandSettings:
    """They join `agent.guard_examples`, so that a release carries them as it does every setting."""
    examples = dict(settings.agent.guard_examples)
    for path in sorted([*folder.glob("[!.~]*.txt"), *folder.glob("drafts/[!.~]*.txt")]):
        try:
            lines = path.read_text(encoding="utf-8-sig").splitlines()
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
        kind = path.relative_to(folder).with_suffix("").as_posix().lower()
        examples[kind] = (*examples.get(kind, ()), *filter(None, map(str.strip, lines)))
    return settings.model_copy(
        update={"agent": settings.agent.model_copy(update={"guard_examples": examples})}
    )
