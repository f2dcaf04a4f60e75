"""The draft from approved answers, without a language model."""

from collections.abc import Sequence
from dataclasses import replace

from supportgate_dagster.agent.answers.letter import Letter
from supportgate_dagster.agent.answers.questions import REQUEST, clauses_of, questions_in
from supportgate_dagster.agent.fit.estimate import DEFAULTS
from supportgate_dagster.agent.fit.faults import Search
from supportgate_dagster.agent.fit.signals import answer_features
from supportgate_dagster.agent.types import Case, Draft
from supportgate_dagster.core.messages import Message, Turn
from supportgate_dagster.knowledge.answers.excerpts import starts_with_yes_or_no
from supportgate_dagster.knowledge.answers.index import Match
from supportgate_dagster.knowledge.answers.sections import Section, is_question
from supportgate_dagster.knowledge.answers.variables import filled

# With less fit than this, an answer is not worth the time of the person who gets the message.
WORTH_OFFERING = 0.2
MOST_QUESTIONS = 3
SURE = 0.4  # the chance that a question means this very section


def has_answer(case: Case) -> bool:
    """Whether its draft comes from an approved answer, rather than from a past reply."""
    return bool(case.matches) and (not case.evidence or _is_worth_offering(case.matches[0]))


def answer_for_each_question(message: Message, search: Search) -> list[Match]:
    """Empty unless the message asks several things, and each has an answer of its own."""
    questions = questions_in(message)
    if not 2 <= len(questions) <= MOST_QUESTIONS:
        return []
    found = [search(question) for question in questions]
    if not all(matches and _is_worth_offering(matches[0]) for matches in found):
        return []
    plausible = [{match.answer.id for match in matches if _is_worth_offering(match)} for matches in found]
    best = {matches[0].answer.id: matches[0] for matches in found}
    # A macro is a whole reply, so it cannot be joined to another.
    if set.intersection(*plausible) or any(match.answer.macro for match in best.values()):
        return []
    return list(best.values()) if len(best) == len(questions) else []


def with_further_sections(best: Match, message: Message, search: Search) -> Match:
    """The best answer, with the part that each further question of the message asks for."""
    asked = [clause for clause in clauses_of(message.arrived.own_text) if REQUEST.search(clause)]
    excerpts = [best.section]
    for clause in asked[:MOST_QUESTIONS] if len(asked) > 1 else ():
        for match in search(Message(clause, (*message.context, Turn("customer", message.text))))[:1]:
            is_sure = match.answer == best.answer and match.share * match.section_share >= SURE
            if is_sure and not any(match.section.text in each.text for each in excerpts):
                excerpts.append(match.section)
    if len(excerpts) == 1:
        return best
    paragraphs = [paragraph for each in excerpts for paragraph in _under_its_question(each).split("\n\n")]
    return replace(best, section=replace(best.section, text="\n\n".join(dict.fromkeys(paragraphs))))


def _under_its_question(section: Section) -> str:
    label = "".join(section.path[-1:])
    return f"{label}\n{section.text}" if is_question(label) and label not in section.text else section.text


def as_it_stands(matches: Sequence[Match], letter: Letter) -> Draft:
    """The reply that quotes each of these answers. A macro goes as it was written."""
    parts = [_quoted(match, letter, is_titled=len(matches) > 1) for match in matches]
    text = parts[0] if matches[0].answer.macro else letter.around("\n\n".join(parts))
    cites = tuple(match.answer.id for match in matches)
    return Draft(text, cites, source="answer", answer_id=cites[0])


def _quoted(match: Match, letter: Letter, is_titled: bool) -> str:
    answer, text = match.answer, filled(match.section.text, letter.values)
    if answer.macro:
        return text
    # The customer may have asked the other way round, so a "Yes" comes under the question that it answers.
    if is_titled or (is_question(answer.title) and starts_with_yes_or_no(text)):
        text = f"{answer.title}\n{text}"
    return letter.with_link(text, answer.url)


def _is_worth_offering(match: Match) -> bool:
    return DEFAULTS.probability(answer_features(match)) >= WORTH_OFFERING
