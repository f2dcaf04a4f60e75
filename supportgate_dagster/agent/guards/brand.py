"""One brand's guards: which model reads which sentence, and what is held because none can."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from upath import UPath

from supportgate_dagster.agent.guards import claims, sensitive
from supportgate_dagster.agent.guards.abuse import ABUSE, abusive_wording, disowns_its_words
from supportgate_dagster.agent.guards.detector import Detector
from supportgate_dagster.agent.guards.fitting import embedded_encoder
from supportgate_dagster.agent.guards.intents import SensitiveIntents
from supportgate_dagster.agent.guards.reading import finding, passages, tidy
from supportgate_dagster.agent.guards.sources import sources_of
from supportgate_dagster.agent.guards.statements import split_signature, statements
from supportgate_dagster.agent.languages.detection import customer_language, is_a_name, language_of
from supportgate_dagster.agent.types import Case, Support
from supportgate_dagster.core.errors import SupportgateError
from supportgate_dagster.core.messages import Message
from supportgate_dagster.core.settings.brand import EMBEDDED, AgentSettings
from supportgate_dagster.core.settings.intents import Taxonomy
from supportgate_dagster.core.text import plain
from supportgate_dagster.models.encoder import SAMPLE_TEXT
from supportgate_dagster.models.roles import Models

ANOTHER_LANGUAGE = "another language"
REPLY_CHARS = 600  # an answer this short may have been written as a reply, though no desk calls it a macro


class Guards:
    """English is always read by the embedded encoder, for which the thresholds were set. The brand's other
    languages are read by its own encoder, if that is multilingual."""

    def __init__(
        self, settings: AgentSettings, taxonomy: Taxonomy, models: Models, cache: UPath | None = None
    ) -> None:
        self.settings, self._models, self._cache = settings, models, cache
        self._intents = SensitiveIntents(taxonomy, models.encoder)
        self._detectors: dict[tuple[str, bool], Detector] = {}
        self._draft_kinds = lru_cache(maxsize=4096)(partial(self._kinds, "drafts"))  # replies repeat

    def sensitive_content(self, message: Message) -> list[str]:
        return list(
            dict.fromkeys(
                sensitive.sensitive_content(message, self.settings, partial(self._kinds, "messages"))
            )
        )

    def embed_ahead(self, messages: Sequence[Message]) -> None:
        """Fills the encoder's cache with what is about to be read. It changes no finding."""
        if self._cache and self._models.settings.encoder == EMBEDDED:
            read = [sentence for each in messages for sentence in sensitive.limited(each.by_customer)[0]]
            self._models.encoder.encode(read)
            self.detector("messages", english=True).embed_ahead(read)

    def sensitive_intents(self, case: Case) -> Iterator[str]:
        read = sensitive.limited(case.message.by_customer)[0]
        # A single sentence is the whole message, which the classifier has judged, and better.
        return self._intents.find(read, case.affinity if len(read) > 1 else None)

    def is_worth_labelling(self, message: Message, keywords: Sequence[str]) -> bool:
        """Whether it looks sensitive, at a glance that is cheap enough for a search of the history."""
        named = any(
            sensitive.mentions(tidy(message.text), term)
            for term in (*self.settings.sensitive_terms, *keywords)
        )
        return named or self.detector("messages", not self._models.encoder.multilingual).may_fire(
            plain(message.text)
        )

    def support(self, case: Case) -> Support:
        if case.draft and case.draft.source == "answer":
            cited = [each.answer for each in case.matches if each.answer.id in case.draft.cites]
            is_reply = not cited or any(each.macro or len(each.text) <= REPLY_CHARS for each in cited)
            return claims.check_approved(case.turns, self._draft_kinds, is_article=not is_reply)
        past = [] if case.has_own_evidence else [each.reply for each in case.evidence]
        return claims.check_draft(case.turns, case.passages, past, self._draft_kinds)

    def unsupported_claims(self, case: Case) -> tuple[str, ...]:
        return (case.support or self.support(case)).findings

    def unapproved_text(self, case: Case) -> str:
        """The sentences of the draft that are not, word for word, those of an approved answer."""
        if case.draft is None or case.draft.source == "answer":
            return ""
        approved = sources_of(case.approved_text).sentences
        own = "\n".join(each.text for each in statements(case.draft_text) if each.text not in approved)
        return own + split_signature(case.draft_text)[1]  # an insult can look like a name

    def unsafe_requests(self, draft: str) -> list[str]:
        return [
            each for each in sensitive.limited([draft])[0] if claims.asks_for_secret(each, self._draft_kinds)
        ]

    def abuse(self, draft: str) -> list[str]:
        """Words find the coarse kind, and the model of the examples finds contempt without a rude word."""
        by_meaning = (each for each in sensitive.limited([draft])[0] if ABUSE in self._draft_kinds(each)[:1])
        return abusive_wording(draft) or [
            finding(ABUSE, each) for each in by_meaning if not disowns_its_words(each)
        ]

    def language(self, message: Message) -> str:
        return customer_language(message, self.settings.languages)

    def unread_languages(self, message: Message) -> Iterator[str]:
        """A message or a part of one that the brand does not answer, or that its guards cannot read."""
        readable = [code for code in self.settings.languages if code not in self.unreadable]
        if (language := self.language(message)) not in readable:
            yield f"the guards cannot read {language}" if language in self.unreadable else ANOTHER_LANGUAGE
            return
        for sentence in sensitive.limited(message.by_customer)[0]:
            if not is_a_name(sentence) and any(
                language_of(part, readable) not in readable
                for part in passages(sentence)
                if not is_a_name(part)
            ):
                yield finding(ANOTHER_LANGUAGE, sentence)

    def wrong_language(self, case: Case) -> Iterator[str]:
        wanted = self.language(case.message)
        if wanted not in self.settings.languages:
            return
        # An approved answer may name a menu in any language, so it is judged as a whole.
        own, _ = split_signature(self.unapproved_text(case))
        for sentence in (*sensitive.limited([own])[0], case.draft_text):
            if not is_a_name(sentence) and (found := language_of(sentence, [wanted])) != wanted:
                yield finding(f"The customer writes {wanted}, and the draft {found}", sentence)
                return

    @property
    def unreadable(self) -> list[str]:
        """The brand's languages in which nothing can be sent."""
        encoder, others = (
            self._models.encoder,
            [code for code in self.settings.languages if code != "en"],
        )
        return [code for code in others if not (encoder.multilingual and encoder.reads(code))]

    def problem(self) -> str | None:
        """Why every message, or every one in some language, would be held."""
        try:
            embedded_encoder().encode([SAMPLE_TEXT])
        except SupportgateError as error:
            return f"The guards read English with the embedded encoder. {error}"
        if not self.unreadable:
            return None
        return (
            f"The guards cannot read {', '.join(self.unreadable)} with {self._models.encoder.name}, so "
            "nothing is sent in that language. Choose a multilingual models.encoder: see docs/models.md."
        )

    def detector(self, subject: str, english: bool) -> Detector:
        if (subject, english) not in self._detectors:
            is_own = not english or (self._models.settings.encoder == EMBEDDED and subject == "messages")
            prefix, examples = "drafts/" if subject == "drafts" else "", self.settings.guard_examples
            own = {
                name.removeprefix(prefix): examples[name]
                for name in examples
                if name.startswith("drafts/") == bool(prefix)
            }
            self._detectors[subject, english] = Detector(
                subject, self._models.encoder if is_own else embedded_encoder(), own, self._cache
            )
        return self._detectors[subject, english]

    def _kinds(self, subject: str, sentence: str) -> list[str]:
        others = [code for code in self.settings.languages if code not in ("en", *self.unreadable)]
        english = not others or language_of(sentence, [*others, "en"]) == "en"
        return self.detector(subject, english).kinds(sentence)
