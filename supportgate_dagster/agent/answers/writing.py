"""A language model's reply, written from the approved answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from supportgate_dagster.agent.answers.clarifying import is_clarifying, may_ask
from supportgate_dagster.agent.answers.letter import has_link, known_values
from supportgate_dagster.agent.answers.sources import MOST_ANSWERS, excerpts
from supportgate_dagster.agent.mending import Rejected, declined
from supportgate_dagster.agent.replies.turns import latest_turns
from supportgate_dagster.agent.types import Case, Draft
from supportgate_dagster.core.errors import ModelError
from supportgate_dagster.core.personal_data import values_in
from supportgate_dagster.core.sentences import split_sentences
from supportgate_dagster.knowledge.answers.index import Match
from supportgate_dagster.knowledge.answers.variables import filled
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.completing import PROMPT_CUT
from supportgate_dagster.models.prompts import render, size_of
from supportgate_dagster.models.types import TOO_LONG, OptionalText, Prompt, Reply, Unusable, Usage

PROMPT = Path(__file__).with_name("answer_prompt.jinja")
USUAL_CHARS, SPARE_TOKENS = 1500, 96
TURNS_SHARE, EXAMPLES_SHARE = 0.25, 0.15  # of the room, at most
NARROW = 6000  # bytes of room, for a server whose window turns out to be smaller than `prompt_tokens`
MOST_LINKS = 3

_CITATION = re.compile(r"(?<![ \t])[ \t]*\[(\d{1,2}(?:, ?\d{1,2})*)\](?!\()")


class Written(BaseModel):
    reply: str
    answers_used: list[int] = Field(max_length=MOST_ANSWERS)  # or a small model may never end the list
    clarifying_question: OptionalText = ""
    decline_reason: OptionalText = ""


@dataclass(frozen=True)
class Briefing:
    prompt: Prompt
    shown: list[tuple[Match, str]]  # each answer with the text that the prompt has of it, from number 1 on


@dataclass(frozen=True)
class Writer:
    chat: Chat
    max_chars: int | None
    instructions: str = ""

    @property
    def max_tokens(self) -> int:
        return (self.max_chars or USUAL_CHARS) // 2 + SPARE_TOKENS

    def write(self, cases: Sequence[Case], rejected: Sequence[Rejected | None]) -> list[Draft | ModelError]:
        briefings = [self.briefing(*each) for each in zip(cases, rejected, strict=True)]
        replies = self._ask(briefings, "Mending drafts" if any(rejected) else "Drafting")
        shorter = {
            row: briefing
            for row, reply in enumerate(replies)
            if isinstance(reply, Unusable) and reply.problem in (TOO_LONG, PROMPT_CUT)
            if (briefing := self.briefing(cases[row], rejected[row], NARROW)) != briefings[row]
        }
        for row, reply in zip(shorter, self._ask(list(shorter.values()), "Drafting from less"), strict=True):
            if isinstance(reply, Reply):
                briefings[row], replies[row] = (
                    shorter[row],
                    Reply(reply.value, replies[row].usage + reply.usage),
                )
        return [
            reply if isinstance(reply, ModelError) else self._read(case, briefing, reply.value, reply.usage)
            for case, briefing, reply in zip(cases, briefings, replies, strict=True)
        ]

    def briefing(self, case: Case, rejected: Rejected | None = None, most: int | None = None) -> Briefing:
        """The message is never cut. Earlier turns and examples get a share of the room that it leaves, and
        the answers get the rest."""
        message, values = case.message, known_values(case.message)
        given: dict[str, Any] = {
            "max_chars": self.max_chars or USUAL_CHARS,
            "instructions": self.instructions,
            "may_ask": may_ask(message),
            "name": values.get("first_name"),
            "rejected": rejected,
            "text": message.text,
            "earlier_turns": [],
            "reviewed": [],
            "answers": [],
        }

        def room() -> int:
            free = self.chat.room(render(PROMPT, **given), Written, self.max_tokens)
            return min(free, most or free)

        free = room()
        latest = latest_turns(message)[::-1]
        given["earlier_turns"] = (_first(latest, TURNS_SHARE * free) or latest[:1])[::-1]
        given["reviewed"] = _first(case.examples, EXAMPLES_SHARE * free)
        chosen = excerpts(case.sources, room(), lambda match: size_of([_entry(99, match, "")]))
        shown = [(match, filled(text, values)) for match, text in chosen]
        given["answers"] = [_entry(number, *each) for number, each in enumerate(shown, start=1)]
        approved = [self.instructions, *given["reviewed"], *(_evidence(*each) for each in shown)]
        return Briefing(render(PROMPT, values_in(approved), **given), shown)

    def _ask(self, briefings: Sequence[Briefing], label: str) -> list[Reply[Written] | Unusable]:
        return self.chat.ask_all([each.prompt for each in briefings], Written, label, self.max_tokens)

    def _read(self, case: Case, briefing: Briefing, written: Written, usage: Usage) -> Draft:
        """Small models fill in every field, so a reply that cites an answer outranks the others."""
        shown = dict(enumerate(briefing.shown, start=1))
        text, claims = _without_citations(written.reply, [text for _, text in briefing.shown])
        numbers = [*written.answers_used, *(number for _, cited in claims for number in cited)]
        used = [shown[number] for number in dict.fromkeys(numbers) if number in shown]
        stated = tuple(filter(None, [self.instructions]))
        if not (used and text):
            return _without_answer(case, written.clarifying_question.strip() or text, written, usage, stated)
        cites = tuple(match.answer.id for match, _ in used)
        # The links are added here, since a model may miscopy one.
        links = [match.answer.url for match, _ in used[:MOST_LINKS] if not match.answer.macro]
        missing = "\n".join(dict.fromkeys(url for url in links if url and not has_link(text, url)))
        return Draft(
            f"{text}\n\n{missing}".strip(),
            cites,
            usage,
            source="model",
            answer_id=cites[0],
            evidence=(*(_evidence(*each) for each in used), *stated),
            citations=tuple(
                (claim, ids)
                for claim, cited in claims
                if (ids := tuple(shown[number][0].answer.id for number in cited if number in shown))
            ),
        )


def with_cited(case: Case) -> list[Match]:
    """The closest answers, and any other of a model's sources that the draft cites or links to."""
    known, cites = {match.answer.id for match in case.matches}, case.draft.cites if case.draft else ()
    others = [source.match for source in case.sources if source.match.answer.id not in known]
    words = case.draft_text.split()
    return [*case.matches, *(each for each in others if each.answer.id in cites or each.answer.url in words)]


def _without_answer(case: Case, asked: str, written: Written, usage: Usage, stated: tuple[str, ...]) -> Draft:
    """What cites nothing is a draft only if it states nothing."""
    refusal = declined(written.decline_reason, usage)
    if not is_clarifying(asked):
        return refusal
    if not may_ask(case.message):
        return declined(f"the customer has been asked once already, and it would ask: {asked}", usage)
    # A question may offer the choices that the answers name.
    choices = tuple(source.match.section.text for source in case.sources)
    return replace(refusal, text=asked, source="model", evidence=(*choices, *stated))


def _without_citations(reply: str, shown: Sequence[str]) -> tuple[str, list[tuple[str, list[int]]]]:
    """The reply as a customer would read it, and each sentence that cites answers, with their numbers.

    >>> _without_citations("Hi! Print row[1]. [2][3] Save it [2].", ["Type row[1]"])
    ('Hi! Print row[1]. Save it.', [('Print row[1].', [2, 3]), ('Save it', [2])])
    """
    pieces, end = list[str](), 0
    claims: list[tuple[str, list[int]]] = []
    for mark in _CITATION.finditer(reply):
        before = reply[end : mark.start()]
        last_word = "".join(before.split()[-1:])
        if last_word and any(last_word + mark[0] in text for text in shown):
            continue  # the answer's own brackets, as in a line of code
        if said := split_sentences(before):
            claims.append((said[-1], []))
        if claims:
            claims[-1][1].extend(map(int, mark[1].split(",")))
        pieces.append(before)
        end = mark.end()
    return "".join([*pieces, reply[end:]]).strip(), claims


def _entry(number: int, match: Match, text: str) -> dict[str, object]:
    answer = match.answer
    about = {"updated": answer.updated_at, "valid_until": answer.valid_until, "link": answer.url}
    known = {name: value for name, value in about.items() if value}
    return {"number": number, "title": answer.title, **known, "text": text}


def _evidence(match: Match, text: str) -> str:
    return f"{match.answer.title}\n{text}\n{match.answer.url or ''}".strip()


def _first(items: Sequence[Any], room: float) -> list[Any]:
    """As many of the first as fit."""
    return [item for end, item in enumerate(items, start=1) if size_of(items[:end]) <= room]
