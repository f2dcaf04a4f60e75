"""A run's part in the trials: what each system's present version does with the messages that are drawn."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain

import pandas as pd

from supportgate_dagster.agent.policy import Policy
from supportgate_dagster.core.text import wording_key
from supportgate_dagster.evaluation.intervals import Estimate
from supportgate_dagster.evaluation.metrics import metric_table
from supportgate_dagster.evaluation.outcomes import asked_ids
from supportgate_dagster.home.bots import cache_key
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.judgements.golden import load_taxonomy
from supportgate_dagster.judgements.origin import RANDOM, standing_for_traffic
from supportgate_dagster.judgements.reviews import Review, message_key
from supportgate_dagster.judgements.traffic import TAGS_TEACH, joined, lanes
from supportgate_dagster.knowledge.answers.approved import answers_of
from supportgate_dagster.storage.build import Build
from supportgate_dagster.storage.files import file_digest
from supportgate_dagster.systems.answers import AGENT, stack
from supportgate_dagster.trials import teaching
from supportgate_dagster.trials.answering import AgentReplies, bot_replies, decided
from supportgate_dagster.trials.drawing import Pool, Version, advance, messages_reviewed
from supportgate_dagster.trials.logged import LogTrials, release_of
from supportgate_dagster.trials.queue import TEACHING_COLUMNS
from supportgate_dagster.trials.routing import routed
from supportgate_dagster.trials.standing import Standing, bot_version


@dataclass(frozen=True)
class Prospect:
    """What is known of a system's present version, whether or not it is on trial."""

    release: str
    replies: bool
    share: float | None = None  # that it would send
    messages: int = 0  # from which that share comes
    known_random: bool = True
    left: int = 0  # messages that a trial may draw from
    advice: str = ""  # where more teaching reviews are not the next step


class Plan:
    def __init__(self, brand: Brand, build: Build, standing: Standing) -> None:
        self._brand, self._build, self.standing = brand, build, standing
        self._traffic = build.table("traffic") if build.has("traffic") else joined()
        self._golden = build.optional("golden_set")
        if self._golden is not None and brand.has_labels:
            self._golden = self._golden[self._golden.id.isin(asked_ids(build))]
        self._given = build.table("systems") if build.has("systems") else stack([])
        self._teaching = [pd.DataFrame(columns=TEACHING_COLUMNS)]
        self.prospects: dict[str, Prospect] = {}
        self.versions: dict[str, Version] = {}

    @property
    def teaching(self) -> pd.DataFrame:
        types = dict.fromkeys(TEACHING_COLUMNS, "string") | {"would_send": "bool"}
        return pd.concat(
            [rows.reindex(columns=list(types)).astype(types) for rows in self._teaching], ignore_index=True
        )

    def add_agent(self, release: str, terms: str, policy: Policy, replies: AgentReplies) -> None:
        build, golden, standing = self._build, self._golden, self.standing
        version = Version(AGENT, release, replies, languages=self._brand.settings.agent.languages)
        labelled = None
        if golden is not None and build.has("predictions"):
            predictions = build.table("predictions").set_index("id").loc[golden.id].reset_index()
            labelled = (
                golden.reset_index(drop=True)
                .join(decided(predictions, policy))
                .assign(said=predictions.intent)
            )
        if not policy.replies:
            self._add_router(version, labelled)
            return
        examples = build.table("lessons")
        learned = {
            *build.table("lessons", "messages").message,
            *map(message_key, () if golden is None else golden.text),
        }
        traffic = self._traffic
        in_trials = {row.message for trial in standing.open_trials(AGENT) for row in trial.rows}
        asked = {review.message for review in standing.reviews}
        taken = learned | in_trials | asked
        reviewed = build.facts("lessons")["reviews"]
        chosen = teaching.choose(traffic, replies, standing.ledger.teaching_share, taken, reviewed, asked)
        drawable = self._unlearned(traffic[lanes(traffic) >= chosen.traffic_share])
        used = {
            row.id
            for trial in standing.ledger.of(AGENT)
            if trial not in standing.open_trials(AGENT)
            for row in trial.rows
            if row.message in taken
        }
        left = int((~drawable.id.isin(used)).sum())
        version = replace(
            version,
            learned=learned,
            lessons=build.facts("lessons")["digest"],
            terms=terms,
            drafter=bot_version(self._brand, name) if (name := self._brand.settings.fronted) else None,
            answers=answers_of(build.table("answers")) if build.has("answers") else (),
            is_ready=teaching.is_ready(chosen, examples, policy.min_fit, standing.limit, left),
            share=chosen.share,
        )
        standing = replace(
            standing, ledger=standing.ledger.model_copy(update={"teaching_share": chosen.traffic_share})
        )
        by_team = [review for review in standing.drawn_by_team(AGENT) if review.message not in learned]
        pool = Pool(self._unlearned(traffic), drawable, self._own(by_team, version, traffic))
        self.standing = replace(standing, ledger=advance(standing, version, pool))
        self._teaching.append(chosen.rows.assign(system=AGENT))
        prospect = Prospect(release, True, chosen.share, chosen.answered, left=left)
        if labelled is not None:
            rows = labelled[labelled.teachable & (labelled.role == "train")]
            self._teaching.append(
                rows.sort_values("would_send", ascending=False, kind="stable").assign(system=AGENT)
            )
            prospect = prospect if chosen.answered else replace(_by_labels(prospect, labelled), left=left)
        self.versions[AGENT] = version
        self.prospects[AGENT] = replace(prospect, advice=self._advice(policy, examples, left, replies))

    def add_systems(self) -> None:
        given, build = self._given, self._build
        intents = load_taxonomy(build.table("taxonomy")) if build.has("taxonomy") else {}
        fallbacks = [name for name, intent in intents.items() if intent.fallback]
        for name in (*self._brand.system_files, *self._brand.settings.systems):
            if name in set(given.system) or name in self._brand.settings.systems:
                self._add_system(name, given[given.system == name], fallbacks)

    def add_logs(self) -> None:
        logged = self._build.table("logs")
        for name in self._build.facts("logs"):
            rows = logged[logged.system == name]
            self.standing = LogTrials(self._brand, self.standing, name, rows).advance()
            trials = self.standing.in_use(name) or self.standing.ledger.of(name)[-1:]
            release = trials[0].release if trials else release_of("")
            self.prospects[name] = Prospect(release, True, advice="Its log has no conversation yet.")

    def _add_system(self, name: str, given: pd.DataFrame, fallbacks: list[str]) -> None:
        """`given` are its answers to the labelled messages."""
        brand, is_file = self._brand, name not in self._brand.settings.systems
        version = Version(
            name,
            file_digest(brand.system_files[name])[:16] if is_file else cache_key(brand, name),
            bot_replies(brand, name, given),
            label="" if is_file else str(brand.settings.systems[name].version),
            languages=brand.settings.agent.languages,
        )
        labelled = None
        if (golden := self._golden) is not None and len(golden):
            # It has to answer every scored message, and may answer others.
            rows = golden[
                golden.scored | golden.role.isin(golden.role[golden.id.isin(given.id)])
            ].reset_index(drop=True)
            own = given.set_index("id").reindex(rows.id).reset_index(drop=True)
            labelled = rows.join(version.answer(rows)).assign(said=own.intent)
            if not own.reply.notna().any():
                sent = ~own.escalate.astype("boolean").fillna(own.intent.isin(fallbacks))
                self._add_router(version, labelled.assign(would_send=sent.astype(bool)))
                return
        messages = (
            joined() if labelled is None else joined(labelled.assign(conversation_id=labelled.conversation))
        )
        random = (
            messages
            if labelled is None
            else messages[messages.id.isin(labelled.id[labelled.origin == RANDOM])]
        )
        traffic = self._traffic[~self._traffic.id.isin(messages.id) & (not is_file)]
        known = joined(messages, traffic)
        by_team = self.standing.drawn_by_team(name)
        if is_file:
            keys = set(map(message_key, known.text))
            by_team = [review for review in by_team if review.message in keys]
        pool = Pool(known, traffic, self._own(by_team, version, known), list(random.id))
        prospect = Prospect(version.id, True, left=len(random) + len(traffic))
        if prospect.left or pool.by_team or self.standing.ledger.of(name):
            self.standing = replace(self.standing, ledger=advance(self.standing, version, pool))
        if labelled is not None:
            others = labelled[labelled.would_send & labelled.reply.notna() & (labelled.origin != RANDOM)]
            self._teaching.append(others.assign(system=name))
            prospect = _by_labels(
                prospect, labelled.assign(would_send=labelled.would_send & labelled.reply.notna())
            )
        self.versions[name], self.prospects[name] = (
            version,
            replace(prospect, advice="" if prospect.left else NO_RANDOM),
        )

    def rates(self) -> pd.DataFrame:
        """Each system's `bad_reply_rate`, as its present version's trial has it."""
        rows = []
        for system, prospect in self.prospects.items():
            trial = self.standing.trial_of(system, prospect.release)
            if prospect.replies or system == AGENT:
                estimate = (
                    self.standing.permit(trial).weakest[1].estimate if trial and trial.replies else Estimate()
                )
                rows.append((system, "bad_reply_rate", estimate))
        return metric_table(rows).assign(note=pd.array([""] * len(rows), dtype="str"))

    def _add_router(self, version: Version, labelled: pd.DataFrame | None) -> None:
        prospect = Prospect(version.id, False, advice="Label a random sample of messages.")
        if labelled is not None:
            rows = labelled[labelled.role.isin(["calibration", "test"]) | (version.system != AGENT)]
            answers = rows[["failed", "language"]].assign(intent=rows.said, sent=rows.would_send)
            strict = self._brand.settings.agent.wrong_intent_is_unsafe
            drifted = bool(self._brand.thresholds.gates.drift and self._build.facts("drift").get("drifted"))
            ledger = routed(self.standing.ledger, version, rows, answers, strict, drifted)
            self.standing, prospect = replace(self.standing, ledger=ledger), _by_labels(prospect, labelled)
        self.prospects[version.system] = prospect

    def _unlearned(self, traffic: pd.DataFrame) -> pd.DataFrame:
        """Without the conversations that may have given the classifier a label. The untagged ones alone would
        be no fair sample, so where tags teach, all in their lanes go."""
        if (silver := self._build.optional("classifier", "silver")) is None:
            return traffic
        if (silver.source == "tag").any():
            traffic = traffic[(traffic.source != "history") | (lanes(traffic) >= TAGS_TEACH)]
        return traffic[~traffic.conversation_id.isin(traffic.conversation_id[traffic.text.isin(silver.text)])]

    def _own(self, reviews: list[Review], version: Version, known: pd.DataFrame) -> list[Review]:
        """Among several systems, reviews that name none are of the one that gives any of those replies."""
        brand, unnamed = self._brand, [review for review in reviews if not review.system]
        if unnamed and brand.may_have_agent + len({*brand.settings.systems, *brand.system_files}) > 1:
            given = version.answer(messages_reviewed(unnamed, known)).reply.dropna()
            matching = set(map(wording_key, given))
            if 2 * sum(review.wording in matching for review in unnamed) < len(unnamed):
                return [review for review in reviews if review.system]
        return reviews

    def _advice(self, policy: Policy, examples: pd.DataFrame, left: int, replies: AgentReplies) -> str:
        settings = self._brand.thresholds.policy
        if not left:
            return NO_TRAFFIC
        if settings.min_fit != "auto" and teaching.is_too_loose(
            examples, policy.min_fit, self.standing.limit
        ):
            return "Remove `min_fit` from thresholds.toml: the reviews so far show that it is too loose."
        rows = decided(replies.table, policy)
        if len(rows) and not rows.teachable.any():
            rule = Counter(chain.from_iterable(map(json.loads, rows.rules))).most_common(1)[0][0]
            return f"No drawn message has a reply that may be sent. Most are held by the rule `{rule}`."
        return ""


NO_TRAFFIC = (
    "Give it customers' messages: name a table or an export under `[messages]` `files` in brand.toml."
)
NO_RANDOM = (
    "The labelled messages are picked or of unknown origin. If they were drawn at random from real traffic, "
    "set `random = true` under `[labels]` in brand.toml. Or name real messages under `[messages]` `files`."
)


def _by_labels(prospect: Prospect, labelled: pd.DataFrame) -> Prospect:
    rows = standing_for_traffic(labelled)
    share = float(rows.would_send.mean()) if len(rows) else None
    return replace(
        prospect, share=share, messages=len(rows), known_random=bool((rows.origin == RANDOM).all())
    )
