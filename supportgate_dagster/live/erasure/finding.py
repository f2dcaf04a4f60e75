"""From a conversation's id or an address to all that is known of that customer. It changes nothing."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd
from upath import UPath

from supportgate_dagster.agent.languages.detection import UNKNOWN, zipf
from supportgate_dagster.core import personal_data
from supportgate_dagster.core.erased import NOTHING_ERASED, digest
from supportgate_dagster.core.errors import InputError
from supportgate_dagster.core.messages import load_context
from supportgate_dagster.core.progress import log
from supportgate_dagster.core.text import normalize
from supportgate_dagster.diagnosis.export import read_turns
from supportgate_dagster.home.answers import brand_answers, is_own
from supportgate_dagster.home.brand import Brand
from supportgate_dagster.home.uploads import kept_tables
from supportgate_dagster.importers.conversations import build_conversations
from supportgate_dagster.importers.exports import pulled
from supportgate_dagster.importers.logs.reading import read_log
from supportgate_dagster.importers.mail.reading import read_mail
from supportgate_dagster.importers.raw import read_history
from supportgate_dagster.judgements.traffic import read_messages
from supportgate_dagster.knowledge.table import EXCHANGES, read_table
from supportgate_dagster.live.desk.ledger import Ledger, review_id
from supportgate_dagster.live.erasure import audit_log
from supportgate_dagster.live.erasure.customer import Customer, emails_in, keys_of, phrases_in
from supportgate_dagster.live.erasure.peoples_files import records
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster.storage.as_read import read_as_read
from supportgate_dagster.storage.build import Build
from supportgate_dagster.storage.files import fingerprint
from supportgate_dagster.systems.live import requests_of

# A row is one text. `sender` is the hash of the customer's address.
COLUMNS = ["conversation_id", "id", "role", "text", "sender", "channel"]


def builds_of(brand: Brand) -> list[Build]:
    return [Build(replace(brand.home, subset=subset).build_folder(brand.name)) for subset in (None, 1)]


def held_texts(brand: Brand) -> pd.DataFrame:
    """The most recent source comes first."""
    sources = (_history, _logs, _uploads, _desk, _built, _released)
    tables = [rows for source in sources for rows in source(brand)]
    shaped = [rows.reindex(columns=COLUMNS).astype("string") for rows in (pd.DataFrame(), *tables)]
    return pd.concat(shaped, ignore_index=True).dropna(subset=["conversation_id", "text"])


def _history(brand: Brand) -> Iterator[pd.DataFrame]:
    """Parsed apart from the home's cache, which a mere look must not change."""
    try:
        if brand.calls_folder:
            yield read_turns(brand.calls_folder)
        if brand.has_history:
            with tempfile.TemporaryDirectory(prefix="supportgate-") as cache:
                messages = read_history(brand.history_files, brand.settings.history, UPath(cache)).messages
            yield from _of_history(messages)
        with tempfile.TemporaryDirectory(prefix="supportgate-") as cache:
            given = read_messages(brand.message_files, brand.settings.history, UPath(cache), NOTHING_ERASED)
        yield _with_senders(given.assign(role="customer"))
    except InputError as error:
        log.warning("The history cannot be read, so only what was built from it is searched. %s", error)


def _of_history(messages: pd.DataFrame) -> Iterator[pd.DataFrame]:
    built = build_conversations(messages)
    yield from (*_exchanges(built.exchanges), *_exchanges(built.unanswered), built.turns)
    yield _with_senders(messages.rename(columns={"message_id": "id"}))


def _logs(brand: Brand) -> Iterator[pd.DataFrame]:
    """Past `keep_days` too, since a review or a scenario may have been made of such a conversation."""
    tables = [rows for build in builds_of(brand) if (rows := intact_table(build, "logs")) is not None]
    try:
        for name, paths in brand.log_files.items():
            settings = brand.settings.logs[name].model_copy(update={"keep_days": None})
            tables.insert(0, read_log(paths, settings, brand.settings.history).rows)
    except InputError as error:
        log.warning("A log cannot be read, so only what was built from it is searched. %s", error)
    if tables:
        yield _of_log(pd.concat(tables).drop_duplicates(["id", "turns"]))


def _of_log(rows: pd.DataFrame) -> pd.DataFrame:
    """What tools were given and returned is theirs too."""
    texts = [
        (row.id, row.id, turn.role, text, row.customer_email, "chat")
        for row in rows.itertuples()
        for turn in load_context(row.turns)
        for text in (turn.text, *(part for call in turn.calls for part in (call.arguments, call.result)))
        if text
    ]
    return _with_senders(pd.DataFrame(texts, columns=[*COLUMNS[:4], "customer_email", "channel"]))


def _uploads(brand: Brand) -> Iterator[pd.DataFrame]:
    """Each by itself, since brand.toml may no longer name it, or may name it beside a file that is gone."""
    for rows in map(read_as_read, kept_tables(brand)):
        if "turns" in rows:
            yield _of_log(rows)
        elif "message_id" in rows:
            yield from _of_history(rows)
        else:
            yield _with_senders(rows.assign(role="customer"))


def _desk(brand: Brand) -> Iterator[pd.DataFrame]:
    rows = [
        (record.conversation, entry.post, role, text, record.customer_email)
        for record in Ledger(brand.desk_folder).records()
        for entry in record.entries
        for role, text in (("customer", entry.text), ("agent", entry.persons_reply))
    ]
    yield _with_senders(pd.DataFrame(rows, columns=[*COLUMNS[:4], "customer_email"]))


def _built(brand: Brand) -> Iterator[pd.DataFrame]:
    for build in builds_of(brand):
        for part in (None, "unanswered"):
            if (rows := intact_table(build, "conversations", part)) is not None:
                yield from _exchanges(rows)
        for asset, part in (("conversations", "turns"), ("transcripts", None)):
            if (rows := intact_table(build, asset, part)) is not None:
                yield rows
        if (rows := intact_table(build, "traffic")) is not None:
            yield rows[rows.source == "messages"].assign(role="customer")


def _released(brand: Brand) -> Iterator[pd.DataFrame]:
    releases = Releases(brand.home, brand.name)
    intact = [entry for entry in releases.listing().releases if not releases.damage(entry.id)]
    for index in dict.fromkeys(entry.index for entry in reversed(intact) if entry.index):
        columns = ["exchange_id", "conversation_id", "text", "reply", "sender"]
        yield from _exchanges(
            pd.DataFrame(read_table(releases.folder / "indexes" / index, EXCHANGES, columns)[0])
        )


def intact_table(build: Build, asset: str, part: str | None = None) -> pd.DataFrame | None:
    manifest = build.manifest(asset)
    return build.optional(asset, part) if manifest and not build.damage(manifest) else None


def _exchanges(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = _with_senders(rows)
    return rows.assign(id=rows.exchange_id, role="customer"), rows.assign(text=rows.reply, role="agent")


def _with_senders(rows: pd.DataFrame) -> pd.DataFrame:
    if "customer_email" not in rows:
        return rows
    return rows.assign(sender=rows.customer_email.map(partial(digest, "email"), na_action="ignore"))


# An import puts this before the id of a pulled ticket that an export has too.
PULLED = f"{pulled.NAME} "
MIN_LETTERS = 4


def find_customer(brand: Brand, held: pd.DataFrame, conversation: str | None, email: str | None) -> Customer:
    """`held` is the table of `held_texts`."""
    senders = held.groupby("conversation_id").sender.first()
    if email:
        ids = _by_email(held, senders, email)
    else:
        # An export and a pull may both have the id. They are one conversation unless their senders differ.
        twins = senders.reindex([conversation, f"{PULLED}{conversation}"])
        ids = {str(conversation), *(senders.index.intersection(twins.index) if twins.nunique() < 2 else ())}
    is_theirs = held.conversation_id.isin(ids)
    theirs, others = held[is_theirs], held[~is_theirs]
    own_ids = theirs.dropna(subset="id")
    at_the_desk = {id.removeprefix(PULLED) for id in ids if PULLED + id not in senders or PULLED + id in ids}
    ledger = Ledger(brand.desk_folder)
    customer = Customer(
        email=email,
        conversations=ids,
        desk_conversations=at_the_desk | (ledger.stored_ids(email) if email else set()),
        tweets=set(own_ids.id[own_ids.channel.isin(["tweets"])]),
        ids=set(own_ids.id),
        texts=set(theirs.text),
        mentions={normalize(text) for text in quoting(others, email).text} if email else set(),
    )
    may_be_a_thread = not theirs.channel.isin(["mail", "chat"]).any()
    if conversation and may_be_a_thread and not others.id.isin([conversation]).any():
        customer.tweets.add(conversation)  # a thread that has left the export may come back in a later one
    customer.reviews = {
        review_id(id, entry.post) for id in customer.desk_conversations for entry in ledger.record(id).entries
    }
    customer.reviews |= ids.intersection(brand.reviews.id[brand.reviews.is_whole])
    customer.ids |= customer.reviews
    elsewhere = {normalize(text) for text in _texts_of_others(brand, others, ids)}
    for text in set(theirs.text[theirs.role == "customer"]):
        _add_message(customer, text, elsewhere)
        _add_message(customer, text.partition("\n\n")[2], elsewhere, only_if_unique=True)  # without a subject
    _add_live_and_labelled(brand, customer, elsewhere)
    _add_marks(brand, customer, elsewhere, others)
    return customer


def quoting(rows: pd.DataFrame, email: str) -> pd.DataFrame:
    rows = rows[rows.text.str.contains(email, case=False, regex=False)]
    return rows.loc[[email in emails_in(text) for text in rows.text]]


def _by_email(held: pd.DataFrame, senders: pd.Series, email: str) -> set[str]:
    """Where the history names no sender, as on Twitter, a conversation is theirs if they gave the address."""
    gave = quoting(held[held.role == "customer"], email).conversation_id
    is_theirs = senders.isin([digest("email", email)]) | (senders.isna() & senders.index.isin(gave))
    return set(senders.index[is_theirs])


def _texts_of_others(brand: Brand, others: pd.DataFrame, ids: set[str]) -> set[str]:
    labels = brand.labels.dropna(subset="conversation_id")
    texts = {*others.text, *labels.text[~labels.conversation_id.isin(ids)]}
    with suppress(InputError):  # a missing help centre must not stop an erasure
        answers = brand_answers(brand)
        texts |= {answer.text for answer in answers}
        texts |= {answer.title for answer in answers if not is_own(brand, answer)}
    return texts


def _add_message(customer: Customer, text: str, elsewhere: set[str], only_if_unique: bool = False) -> None:
    keys = keys_of(text)
    if keys and not (only_if_unique and keys & elsewhere):
        customer.texts |= {text, read_mail(text, turns=False).own_text}
        customer.messages |= keys
        customer.unique |= keys - elsewhere


def _add_live_and_labelled(brand: Brand, customer: Customer, elsewhere: set[str]) -> None:
    """A live message need not be in any history, and a label may have been made of one."""
    live = [entry for entry in audit_log.entries(brand) if audit_log.is_theirs(entry, customer)]
    for entry in live:
        customer.ids.add(f"live-{entry.get('id')}")
        customer.reviews.add(f"live-{entry.get('id')}")
        _add_message(customer, str(entry.get("text") or ""), elsewhere)
    built = [rows for build in builds_of(brand) if (rows := intact_table(build, "golden_set")) is not None]
    labels = [row for rows in (brand.labels, *built) for row in records(rows) if customer.owns(row)]
    for row in labels:
        customer.ids.add(row["id"])
        _add_message(customer, row["text"], elsewhere)
    kept = {row["id"] for row in records(brand.labels) if not customer.owns(row)}
    customer.labels = {*(row["id"] for row in labels), *customer.ids} - kept
    for rows in built:
        customer.bot_answers |= set(map(fingerprint, requests_of(rows[rows.id.isin(customer.labels)])))


def _add_marks(brand: Brand, customer: Customer, elsewhere: set[str], others: pd.DataFrame) -> None:
    """The phrases, details and rare words that no text `elsewhere` has, by which a quote of them is known."""
    corpus, own = " " + " \n ".join(elsewhere) + " ", {normalize(text) for text in customer.texts}
    phrases = {phrase for text in own for phrase in phrases_in(text)}
    customer.phrases = {phrase for phrase in phrases if f" {phrase} " not in corpus}
    details = (found for text in customer.texts for found in personal_data.find(text))
    customer.details = {
        found.value
        for found in details
        if not found.is_business and not others.text.str.contains(found.text, regex=False).any()
    } | ({customer.email} if customer.email else set())
    words = sorted({word for text in own for word in text.split() if len(word) >= MIN_LETTERS})
    frequencies = zipf(words, brand.settings.agent.languages[0])
    customer.words = {
        word
        for word, frequency in zip(words, frequencies, strict=True)
        if frequency < UNKNOWN + 0.1 and f" {word} " not in corpus
    }
