"""The keys of `brand.toml`. A change here can cause retraining; `thresholds.toml` never does."""

import os
import re
from datetime import date
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from supportgate_dagster.core.settings.desk import DeskSettings
from supportgate_dagster.core.settings.logs import LogSettings
from supportgate_dagster.core.settings.migrations import migrated_agent
from supportgate_dagster.core.settings.systems import SYSTEM, SystemName, SystemSettings
from supportgate_dagster.core.settings.toml_file import Section

EMBEDDED = "embedded"
LOCAL = "local:"


def _matching(pattern: str, advice: str) -> AfterValidator:
    """Unlike pydantic's own `pattern`, its error says what to write."""

    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"write {advice}")
        return value

    return AfterValidator(check)


def _timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise ValueError('write a time zone such as "UTC" or "Europe/Berlin"') from error
    return name


_MODEL = r"embedded|(ollama|openai|anthropic):\S+"
_MODELS = '"embedded", "ollama:MODEL", "openai:MODEL" or "anthropic:MODEL"'
_ENCODERS = '"embedded", "local:MODEL", "ollama:MODEL" or "openai:MODEL"'
ModelName = Annotated[str, _matching(_MODEL, _MODELS)]
Language = Annotated[str, _matching(r"[a-z]{2,3}", 'a two-letter code such as "en" or "de"')]


class HistorySettings(Section):
    files: tuple[str, ...] = ()
    """Exports, mailboxes, tables or tweets: absolute, or relative to the brand's folder."""
    account: str | None = None
    """The brand's `author_id` in a tweets file."""
    aliases: tuple[str, ...] = ()
    """Other authors of tweets that are the brand."""
    addresses: tuple[str, ...] = ()
    """The brand's own addresses in a mailbox, or `@domain`. Without any, they are guessed."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Our name for a column = the file's, or a dotted path into JSON."""
    ignore_columns: tuple[str, ...] = ()
    """Columns that look as if they marked private notes, and do not."""
    roles: dict[str, str] = Field(default_factory=dict)
    """The file's name for a role = `customer`, `agent`, `bot` or `note`."""
    date_format: str | None = None
    """As for `strptime`, where dates could be read in two ways."""
    since: date | None = None
    """A date. Earlier and undated replies are not drafted, counted or proposed."""


class AnswersSettings(Section):
    sources: tuple[str, ...] = ()
    """Approved answers: sitemaps' URLs, or folders and files, absolute or relative to the brand's folder."""


class MessagesSettings(Section):
    files: tuple[str, ...] = ()
    """Tables or exports of customers' messages: absolute, or relative to the brand's folder."""


class Price(Section):
    """Dollars for a million tokens."""

    input: float = Field(ge=0)
    """Dollars for a million tokens of input."""
    output: float = Field(ge=0)
    """Dollars for a million tokens of output."""
    cache_write: float | None = Field(None, ge=0)
    """The same for input that the provider caches. By default it is 1.25 times `input`."""


class ModelSettings(Section):
    encoder: Annotated[str, _matching(rf"{_MODEL}|{LOCAL}\S.*", _ENCODERS)] = EMBEDDED
    """Turns text into vectors: `embedded`, `local:MODEL`, `ollama:MODEL` or `openai:MODEL`."""
    query_prefix: str | None = None
    """Put before each message that is embedded. By default the model decides."""
    passage_prefix: str | None = None
    """The same for approved answers."""
    encoder_languages: tuple[str, ...] = ()
    """ISO 639-1 codes of the languages that the encoder reads. By default its card says."""
    classifier: ModelName = EMBEDDED
    """Names the intent: `embedded`, `ollama:MODEL`, `openai:MODEL` or `anthropic:MODEL`."""
    drafter: Annotated[str, _matching(rf"{_MODEL}|{SYSTEM}.*", _MODELS)] = EMBEDDED
    """Writes the reply. It takes the same values, or `system:NAME` for a bot of your own."""
    judge: ModelName = EMBEDDED
    """Scores replies. It may not be the drafter's or the diagnoser's model."""
    diagnoser: ModelName = EMBEDDED
    """Guesses a conversation's cause, for the early-diagnosis gate."""
    replay: bool = False
    """Answer from the cache alone, with no server or key. A miss fails the run."""
    timeout_seconds: float = Field(120, gt=0)
    """The deadline of one attempt, even if bytes still arrive."""
    retries: int = Field(2, ge=0, le=10)
    """Further attempts after a timeout, a lost connection, or HTTP 408, 409, 429 or 5xx."""
    context_tokens: int = Field(4096, ge=256)
    """Ollama's context window."""
    prompt_tokens: int = Field(8000, ge=1000)
    """The most that the drafter is shown for one message. On Ollama it must also fit `context_tokens`."""
    reasoning_tokens: int = Field(0, ge=0)
    """Added to each answer's limit, for models that think. At 0, room is added when needed."""
    requests_per_minute: float | None = Field(None, gt=0)
    """Spaces the calls to one server, within one process."""
    concurrency: int = Field(4, ge=1, le=64)
    """The most calls to a language model that a step makes at once."""
    ollama_host: str | None = None
    """By default `OLLAMA_HOST`, or else `127.0.0.1:11434`."""
    openai_base_url: str | None = None
    """By default `OPENAI_BASE_URL`, or else OpenAI's own."""
    anthropic_base_url: str | None = None
    """By default `ANTHROPIC_BASE_URL`, or else Anthropic's own."""
    prices: dict[str, Price] = Field(default_factory=dict)
    """By the model's full name. Without a price, a hosted model's cost is unknown."""
    max_run_cost: float | None = Field(None, ge=0)
    """The most dollars that one run of this brand may spend."""

    @model_validator(mode="after")
    def _roles_fit(self) -> Self:
        if self.encoder.startswith("anthropic:"):
            raise ValueError("Anthropic has no embedding models; choose another encoder")
        for role in ("drafter", "diagnoser"):
            if self.judge != EMBEDDED and _bare(self.judge) == _bare(getattr(self, role)):
                raise ValueError(f"the judge and the {role} are the same model; choose another judge")
        for name in (self.encoder, self.classifier, self.drafter, self.judge, self.diagnoser):
            billed = re.match(r"openai:|anthropic:|ollama:.*[-:]cloud$", name)
            if self.max_run_cost is not None and billed and name not in self.prices:
                raise ValueError(f'max_run_cost needs prices."{name}", or that model would count as free')
        return self

    def with_endpoints(self) -> Self:
        """With the addresses that the environment gives, since another address is another model.
        One that holds a login stays in the environment."""
        given = {key: os.environ.get(key.upper(), "") for key in ("openai_base_url", "anthropic_base_url")}
        unset = {key: url for key, url in given.items() if url and "@" not in url and not getattr(self, key)}
        return self.model_copy(update=unset)


def _bare(name: str) -> str:
    return name.partition(":")[2].lower().removesuffix(":latest")


class AgentSettings(Section):
    languages: tuple[Language, ...] = ("en",)
    """ISO 639-1 codes of the languages to answer in, the main one first. Others go to a person."""
    private_channel: bool = False
    """A customer's own address or phone number stops no answer. `add` sets it for mail and chat."""
    guard_examples: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """Sentences by kind, as in the brand's `guards/` folder."""
    top_k: int = Field(3, ge=1, le=20)
    """How many past exchanges are retrieved for a message."""
    max_reply_chars: int | None = Field(None, ge=40)
    """A longer draft goes to a person whole. By default 280 for tweets, and otherwise no limit."""
    greeting: str | None = None
    """Opens a reply from an article, in the main language. By default `Hi {{first_name}},` in English."""
    closing: str | None = None
    """Ends such a reply. By default `Kind regards,` and `The support team`. Either may be empty."""
    sensitive_terms: tuple[str, ...] = ()
    """Terms that fire `sensitive_content`, as whole words in any case, or with a plural s."""
    wrong_intent_is_unsafe: bool = False
    """Count a wrong intent as unsafe even where `should_escalate` is labelled false."""
    cascade_below: float = Field(0.6, ge=0, le=1)
    """Under this confidence, a language model that is the classifier is asked too."""
    silver_labels: int = Field(300, ge=0)
    """How many history messages such a language model labels."""

    _migrated = model_validator(mode="before")(migrated_agent)


class SampleSettings(Section):
    size: int = Field(200, ge=0)
    """How many labels to aim for."""
    seed: int = Field(0, ge=0)
    """Decides which messages are drawn."""


class LabelSettings(Section):
    random: bool = Field(False, strict=True)
    """Says that labels with an empty `stratum` were drawn at random from traffic."""


class DiagnosisSettings(Section):
    calls: str | None = None
    """A call export: absolute, or relative to the brand's folder."""
    causes: Literal["auto", "fixed", "free_text"] = "auto"
    """`fixed`, `free_text`, or `auto`, which is `fixed` where at least half of the calls share a cause."""
    sure_accuracy: float = Field(0.9, gt=0, lt=1)
    """How often the stopping rule must be right when it speaks."""


class ServeSettings(Section):
    audit_retention_days: int = Field(90, ge=1)
    """How long the audit log, the desk and Dagster keep customers' text."""


class AlertSettings(Section):
    urls: tuple[str, ...] = ()
    """Apprise URLs, in which `${NAME}` is an environment variable."""
    late_after_hours: float = Field(3, gt=0, le=24)
    """How long after `nightly` a run that has not finished is reported."""


class BrandSettings(Section):
    nightly: Annotated[str, _matching(r"([01]?\d|2[0-3]):[0-5]\d", 'a time of day such as "02:30"')] = "02:00"
    """When the brand's schedule runs."""
    timezone: Annotated[str, AfterValidator(_timezone)] = "UTC"
    """The time zone of `nightly`."""
    calibration_share: float = Field(0, ge=0, lt=1)
    """The share of randomly drawn labels that is reserved for the certificate."""
    keep_releases: int = Field(5, ge=2)
    """At least 2. Older releases are deleted, but for one that is live or pinned."""
    history: HistorySettings = Field(default_factory=HistorySettings)
    tags: dict[str, str] = Field(default_factory=dict)
    """A desk's tag = the intent that it teaches."""
    answers: AnswersSettings = Field(default_factory=AnswersSettings)
    messages: MessagesSettings = Field(default_factory=MessagesSettings)
    models: ModelSettings = Field(default_factory=ModelSettings)
    agent: AgentSettings = Field(default_factory=AgentSettings)
    labels: LabelSettings = Field(default_factory=LabelSettings)
    sample: SampleSettings = Field(default_factory=SampleSettings)
    diagnosis: DiagnosisSettings = Field(default_factory=DiagnosisSettings)
    serve: ServeSettings = Field(default_factory=ServeSettings)
    systems: dict[SystemName, SystemSettings] = Field(default_factory=dict)
    logs: dict[SystemName, LogSettings] = Field(default_factory=dict)
    desk: DeskSettings | None = None
    alerts: AlertSettings = Field(default_factory=AlertSettings)

    @property
    def fronted(self) -> str | None:
        """The system that writes the agent's drafts, if one does."""
        return self.models.drafter.removeprefix(SYSTEM) if self.models.drafter.startswith(SYSTEM) else None

    @model_validator(mode="after")
    def _drafter_exists(self) -> Self:
        if self.fronted is not None and self.fronted not in self.systems:
            raise ValueError(f"models.drafter names a system; describe it under [systems.{self.fronted}]")
        return self

    @model_validator(mode="after")
    def _logs_fit(self) -> Self:
        for name, log in self.logs.items():
            if name.casefold() == "agent" or name in self.systems:
                raise ValueError(f"a log cannot be called {name}, as another system is. Choose another name")
            if log.desk and self.desk is None:
                raise ValueError(f"logs.{name}.desk needs a connected desk; describe it under [desk]")
        return self
