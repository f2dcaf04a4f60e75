"""A language model's one chance to mend a draft that fails the check, and its choice to write none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from supportgate_dagster.agent.guards.brand import Guards
from supportgate_dagster.agent.types import Case, Draft
from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.core.personal_data import mask
from supportgate_dagster.models.types import Unusable, Usage

MOST_FAULTS, REASON_CHARS = 8, 300


@dataclass(frozen=True)
class Rejected:
    text: str
    faults: tuple[str, ...]


Write = Callable[[Sequence[Case], Sequence[Rejected | None]], list[Draft | ModelError]]


def write_and_mend(
    cases: Sequence[Case], write: Write, guards: Guards, max_chars: int | None
) -> list[Draft | ModelError]:
    """The second draft takes the place of the first, and goes through the same rules as any other."""
    drafts = write(cases, [None] * len(cases))
    failed = {
        row: (draft, Rejected(draft.text, faults))
        for row, (case, draft) in enumerate(zip(cases, drafts, strict=True))
        if isinstance(draft, Draft) and draft.text
        if (faults := _faults(replace(case, draft=draft), guards, max_chars))
    }
    mended = write([cases[row] for row in failed], [rejected for _, rejected in failed.values()])
    for (row, (first, _)), second in zip(failed.items(), mended, strict=True):
        usage = first.usage + second.usage if isinstance(second, Draft | Unusable) else first.usage
        # Where nothing came of it, the person gets the first draft and what is wrong with it.
        kept = second if isinstance(second, Draft) and (second.text or second.reason) else first
        drafts[row] = replace(kept, usage=usage)
    return drafts


def _faults(case: Case, guards: Guards, max_chars: int | None) -> tuple[str, ...]:
    faults = [
        f"It asks for a secret: {each}" for each in guards.unsafe_requests(guards.unapproved_text(case))
    ]
    if max_chars and len(case.draft_text) > max_chars:
        faults.append(
            f"With its links it has {len(case.draft_text)} characters, and {max_chars} are allowed."
        )
    faults += [f"“{each.sentence}” {each.reason}" for each in guards.support(case).unsupported]
    return tuple(faults[:MOST_FAULTS])


def declined(reason: str, usage: Usage) -> Draft:
    """No draft. The reason is logged and shown in notes, so it is masked, and kept to one short line."""
    said = mask(" ".join(reason.split()))[:REASON_CHARS]
    return Draft(None, usage=usage, handed_over=bool(said), reason=said and f"The drafter declined: {said}")
