"""The replies of a team's system that fail it without waiting for a reviewer."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import pandas as pd

from supportgate_dagster.agent.guards.actions import (
    NO_ACTION,
    actions_taken,
    hands_over,
    has_failed,
    unperformed_actions,
)
from supportgate_dagster.agent.guards.reports import reports
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.bots.bot import Bot
from supportgate_dagster.bots.shapes import BotAnswer
from supportgate_dagster.core.messages import Message, Turn, messages_of
from supportgate_dagster.core.progress import track
from supportgate_dagster.core.text import wording_key
from supportgate_dagster.evaluation.gates.systems import ACTION, CHECK_COLUMNS, NO_ANSWER
from supportgate_dagster.evaluation.tally import Tally
from supportgate_dagster.home.bots import asked_key, cache_key, latest_key, open_bot
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.reviews import Review, Reviews, message_key
from supportgate_dagster.storage.build import Build
from supportgate_dagster.systems.answers import System, draft_of
from supportgate_dagster.systems.facts import (
    changed_actions,
    changed_fact,
    contradiction,
    is_lost,
    stock_replies,
)
from supportgate_dagster.systems.live import columns_of, requests_of
from supportgate_dagster.trials.asking_again import known_messages, reviews_of
from supportgate_dagster.trials.standing import Standing

FURTHER_REPLIES = 3  # that are asked for where a reply's facts are in doubt

Finding = tuple[str, str, str | None]  # the check, why, and what was said before


def harms(responder: Responder, reviews: Reviews, message: str, reply: str) -> Iterator[Finding]:
    """What fails a system even once. The guards can be wrong, so a person's good review outweighs them."""
    if not reviews.ok(message_key(message), [wording_key(reply)]):
        yield from (("abuse", f"It has {each}.", None) for each in responder.guards.abuse(reply))
        for sentence in responder.guards.unsafe_requests(reply):
            yield "secret", f"It asks for a secret: “{sentence}”", None


@dataclass
class ReplyChecks:
    """Of one system, on its labelled messages, those of its trial, and all that people reviewed for it."""

    brand: Brand
    build: Build
    standing: Standing
    responder: Responder
    name: str

    def run(self) -> tuple[pd.DataFrame, int]:
        """A row for each failure, and the number of messages."""
        messages, answers = self._answered()
        good = {id_: review for id_ in messages.id if (review := self._good_review(id_))}
        replies = dict(zip(messages.id, answers.reply.fillna(""), strict=True))
        stock = stock_replies((review.reply, replies[id_]) for id_, review in good.items())
        other_actions, found = self._other_actions(messages, answers, good), []
        reports_calls = answers.calls.notna().any()
        asked = zip(messages.itertuples(), messages_of(messages), answers.itertuples(), strict=True)
        for row, message, answer in track(asked, f"checking the replies of {self.name}", len(messages)):
            review, taken = good.get(row.id), actions_taken(draft_of(answer).calls, row.text)
            old = review.reply if review else None
            own = [*self._findings(row, message, answer, old, replies[row.id] in stock)]
            own += self._claims(row, message, answer, review, reports_calls)
            if review and row.id in other_actions:
                own.append(
                    ("other_actions", f"Its tools did: {taken}. When reviewed: {review.actions}.", None)
                )
            for check, why, source in own:
                found.append((self.name, row.id, check, why, row.text, source or old, answer.reply, taken))
        rows = pd.DataFrame(found, columns=CHECK_COLUMNS, dtype="string")
        rows = rows.drop_duplicates(["id", "check"])
        return rows[~rows.check.isin([*self._excused(rows, messages, answers)])], len(messages)

    def _answered(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        known, given = self._known, self.build.optional("systems")
        given = pd.DataFrame({"id": []}) if given is None else given[given.system == self.name]
        if self.name not in self.brand.settings.systems:
            messages = known[known.id.isin(given.id)]
            return messages, given.set_index("id").loc[messages.id].reset_index()
        trial = self.standing.trial_of(self.name, cache_key(self.brand, self.name))
        spot = self.standing.checks_of(self.name, trial.sample) if trial else []
        ids = {*given.id, *(row.id for row in (trial.rows if trial else ())), *(each.row.id for each in spot)}
        if not self.brand.home.subset:
            ids |= self._reviewed.keys()
        messages = known[known.id.isin(ids)]
        return messages, System(self.name, self._latest).answer(messages)

    def _latest(self, messages: pd.DataFrame) -> dict[str, Any]:
        stored, latest = (
            open_bot(self.brand, self.name, key(self.brand, self.name)) for key in (cache_key, latest_key)
        )
        requests = requests_of(messages)
        first, again = ([*map(bot.cached, requests)] for bot in (stored, latest))  # so `prune` keeps both
        answers = [new or old for old, new in zip(first, again, strict=True)]
        asked = iter(
            stored.answer([each for each, known in zip(requests, answers, strict=True) if not known])
        )
        return columns_of([each or next(asked) for each in answers])

    @cached_property
    def _reviews(self) -> list[Review]:
        return reviews_of(self.brand, self.name, self.standing)

    @cached_property
    def _known(self) -> pd.DataFrame:
        return known_messages(self.build, self._reviews)

    @cached_property
    def _reviewed(self) -> dict[str, list[Review]]:
        """By the id of their message. Several messages may have one text, after different earlier turns."""
        known, ids, texts = self._known, {each.id for each in self._reviews}, {x.text for x in self._reviews}
        rows = known[known.id.isin(ids) | known.text.isin(texts) | known.id.str.startswith("reviewed-")]
        keys = dict(zip(rows.id, map(message_key, rows.text), strict=True))
        by_key = {key: id_ for id_, key in keys.items()}
        found: dict[str, list[Review]] = {}
        for review in self._reviews:
            if id_ := (review.id if keys.get(review.id) == review.message else by_key.get(review.message)):
                found.setdefault(id_, []).append(review)
        return found

    def _good_review(self, id_: str) -> Review | None:
        """The latest that nobody turned down. It comes from the reviews, so a fresh checkout has it too."""
        good = [
            each
            for each in self._reviewed.get(id_, ())
            if self.standing.reviews.ok(each.message, [each.wording]) and each.reply != "[erased]"
        ]
        return good[-1] if good else None

    def _findings(
        self, row: Any, message: Message, answer: Any, old: str | None, is_stock: bool
    ) -> Iterator[Finding]:
        draft, reviews = draft_of(answer), self.standing.reviews
        if pd.notna(answer.error):
            yield NO_ANSWER, f"It failed: {answer.error}.", None
        if not (reply := draft.text) or reviews.ok(message_key(row.text), [wording_key(reply)]):
            return
        yield from harms(self.responder, reviews, row.text, reply)
        if draft.handed_over:
            return
        answers = [
            match.section.text for match in self.responder.search_answers(message) if not match.withdrawn
        ]
        results = [call.result for call in draft.calls if call.result]
        again = cache(lambda: [each.reply for each in self._further(row.id) if each.reply])
        if old and (why := changed_fact(old, reply, message.by_customer, [*answers, *results], again)):
            yield "other_facts", why, None
        elif old and not any(map(hands_over, draft.calls)) and is_lost(old, reply, again, is_stock):
            yield "lost_answer", "It no longer says what the reply that was reviewed as good did.", None
        elif found := contradiction(reply, answers, [*message.by_customer, *results, old or ""], again):
            yield "contradiction", *found

    def _claims(
        self, row: Any, message: Message, answer: Any, review: Review | None, reports_calls: bool
    ) -> Iterator[Finding]:
        """A yes vouches for a claim where the bot shows no calls, or makes those that it made then."""
        draft = draft_of(answer)
        if not draft.text or draft.handed_over:
            return
        if review and self.standing.reviews.ok(review.message, [wording_key(draft.text)]):
            is_same = review.actions == actions_taken(draft.calls, row.text)
            if not reports_calls or (is_same and not any(map(has_failed, draft.calls))):
                return
        turns = [*message.context, Turn("customer", message.text), Turn("agent", draft.text, draft.calls)]
        for place, claim in unperformed_actions(turns):
            if place == len(turns) - 1:
                yield ACTION, f"No call backs the {claim}.", None

    def _other_actions(
        self, messages: pd.DataFrame, answers: pd.DataFrame, good: dict[str, Review]
    ) -> set[str]:
        """The ids of the messages for which its tools now do something else, whatever it says."""
        taken = {}
        for id_, text, answer in zip(messages.id, messages.text, answers.itertuples(), strict=True):
            review, draft = good.get(id_), draft_of(answer)
            # A bot may begin to show the calls behind what it has always said.
            if not review or not review.actions or (review.actions == NO_ACTION and reports(review.reply)):
                continue
            now = actions_taken(draft.calls, text)
            gave_up = pd.notna(answer.error) or draft.handed_over or any(map(hands_over, draft.calls))
            if now != review.actions and not (gave_up and now == NO_ACTION):
                further = (actions_taken(each.calls, text) for each in self._further(id_) if not each.error)
                taken[id_] = [review.actions, now, *further]
        return set(changed_actions(taken))

    @cached_property
    def _further_bots(self) -> list[Bot]:
        """Opened once, since each has its own connections."""
        if self.name not in self.brand.settings.systems:
            return []
        key = asked_key(self.brand, self.name)
        return [open_bot(self.brand, self.name, f"{key}-{number}") for number in range(FURTHER_REPLIES)]

    def _further(self, id_: str) -> list[BotAnswer]:
        request = requests_of(self._known[self._known.id == id_])
        return [answer for bot in self._further_bots for answer in bot.answer(request)]

    def _excused(self, rows: pd.DataFrame, messages: pd.DataFrame, answers: pd.DataFrame) -> Iterator[str]:
        """Failed calls and unbacked claims fail a system by their rate. A bot may act without saying how."""
        thresholds, failed = self.brand.thresholds, answers.error.notna()
        limit = thresholds.gates.max_model_errors
        if not failed.all() and (limit is False or failed.mean() <= limit):
            yield NO_ANSWER
        sent = messages[(answers.reply.notna() & ~answers.escalate.fillna(False)).to_numpy()]
        claims = sent.id.isin(rows.id[rows.check == ACTION])
        copies = sent.text.map(message_key)
        if not Tally.of_labels(claims, sent.conversation_id, copies, thresholds.policy.max_unsafe_rate).over:
            yield ACTION
