"""What a language model's drafts will cost, from the prompts that it would be sent. No model is asked."""

import random
import tempfile
from dataclasses import replace
from statistics import mean
from typing import TypeVar

from upath import UPath

from supportgate_dagster.agent.answers import writing
from supportgate_dagster.agent.answers.drafting import has_answer
from supportgate_dagster.agent.built import untaught_responder
from supportgate_dagster.agent.fit.learning import with_lessons
from supportgate_dagster.agent.replies import drafting
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.agent.types import Case, Evidence
from supportgate_dagster.core.messages import Message, messages_of
from supportgate_dagster.core.progress import log
from supportgate_dagster.home.answers import brand_answers
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.importers.conversations import build_conversations
from supportgate_dagster.knowledge.answers.index import AnswerIndex
from supportgate_dagster.knowledge.answers.indexing import index_answers
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.roles import Models
from supportgate_dagster.storage.build import Stored

T = TypeVar("T")

SAMPLE = 30  # messages, and before the first run, answers
BYTES_PER_TOKEN = 3.5  # prose has about 4, and JSON, links and numbers have fewer
USUAL_REPLY = 0.25  # of an answer's token limit
LITTLE_ROOM = 3000  # bytes: less than a usual article


def describe_cost(brand: Brand, models: Models) -> str | None:
    """For a thousand messages. None where no language model drafts, or it has nothing to draft from."""
    if (chat := models.chat("drafter")) is None or not (brand.has_answers or brand.has_history):
        return None
    responder, (cases, origin) = _responder(brand, models), _cases(brand)
    if not cases:
        return None
    sizes, limits = zip(*(_call(case, responder, chat) for case in cases), strict=True)
    read, most_written = 1000 * mean(sizes) / BYTES_PER_TOKEN, 1000 * mean(limits)
    written = round(USUAL_REPLY * most_written, -3)
    lines = [
        f"1,000 messages with {chat.name}: about {round(read, -3):,.0f} tokens in, {written:,.0f} out",
        f"Estimated from the prompts for {len(cases)} {origin}, with usual replies and no thinking.",
    ]
    if usual := chat.cost(round(read), round(written)):
        dear = chat.cost(round(2 * read + most_written), round(2 * most_written))
        lines[0] += f", or ${usual:,.2f}"
        lines.append(f"If every draft were of full length and had to be mended, it would be ${dear:,.2f}.")
    elif usual is None:
        lines.append(
            "For dollars, add the price of a million tokens under [models] in brand.toml: "
            f'prices."{chat.name}" = {{ input = ..., output = ... }}'
        )
    writer = writing.Writer(chat, responder.max_chars, responder.instructions)
    if chat.room(writer.briefing(Case(Message(""))).prompt, writing.Written, writer.max_tokens) < LITTLE_ROOM:
        log.warning(
            "The prompt has little room for answers. Shorten instructions.md, or raise models.prompt_tokens "
            "and, on Ollama, models.context_tokens."
        )
    return "\n    ".join(lines)


def _responder(brand: Brand, models: Models) -> Responder:
    """That of the last run. Indexing all the answers can take minutes, so before a run a sample stands in."""
    build, responder = brand.build, untaught_responder(brand, models, brand.build)
    if responder.answers is None and brand.has_answers:
        answers = _sample([answer for answer in brand_answers(brand) if not answer.left_out])
        with tempfile.TemporaryDirectory(prefix="supportgate-") as folder:
            index_answers(UPath(folder), answers, models.encoder, brand.settings.agent.languages[0])
            return replace(responder, answers=AnswerIndex.open(UPath(folder)))
    return with_lessons(responder, Stored(build, "lessons"), None) if build.has("lessons") else responder


def _cases(brand: Brand) -> tuple[list[Case], str]:
    """Messages of the brand, and what they are. Past replies at random stand in for those of a search."""
    tables = [brand.messages] if brand.message_files else []
    past: list[Evidence] = []
    if brand.has_history:
        tables.append(exchanges := build_conversations(brand.history.messages).exchanges)
        past = [Evidence("", "", reply, 0, draft=reply) for reply in _sample(exchanges.reply.tolist())]
    top_k = brand.settings.agent.top_k
    for rows in (*tables, brand.labels):
        if len(rows):
            drawn = rows.iloc[_sample(list(range(len(rows))))].fillna({"context": "[]"})
            evidence = [(past * 2)[start : start + top_k] for start in range(len(past))] or [[]]
            cases = [
                Case(message, evidence=evidence[row % len(evidence)])
                for row, message in enumerate(messages_of(drawn))
            ]
            return cases, "of the brand's messages"
    titles = _sample([answer.title for answer in brand_answers(brand) if not answer.left_out])
    return [Case(Message(title)) for title in titles], "of the answers' titles"


def _call(case: Case, responder: Responder, chat: Chat) -> tuple[int, int]:
    """The bytes of its prompt, and the token limit of its answer."""
    responder.retrieve(case)
    responder.retrieve_answers(case)
    # A sample of the answers seldom has the right one, which would make past replies seem the usual source.
    if has_answer(case) or (case.sources and responder.index is None):
        writer = writing.Writer(chat, responder.max_chars, responder.instructions)
        return chat.size(writer.briefing(case).prompt, writing.Written), writer.max_tokens
    if not case.evidence:
        return 0, 0
    drafter = drafting.Drafter(chat, responder.max_chars, instructions=responder.instructions)
    brief = drafting.Brief(case.examples)
    prompt = drafter.prompt(case.message, "", drafting.shown_to_model(case.evidence), brief)
    return chat.size(prompt, drafting.Written), drafter.max_tokens


def _sample(items: list[T]) -> list[T]:
    return random.Random(0).sample(items, min(SAMPLE, len(items)))
