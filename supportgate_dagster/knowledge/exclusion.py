"""Which exchanges a labelled message must not find when it is scored, because they hold its own answer."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from supportgate_dagster.core.deferred import deferred
from supportgate_dagster.core.messages import Message, messages_of
from supportgate_dagster.core.text import normalize
from supportgate_dagster.knowledge.vectors import text_vectors
from supportgate_dagster.models.encoder import Encoder
from supportgate_dagster.models.types import Vectors

text_features = deferred("sklearn.feature_extraction.text")

NEAR_COSINE = 0.95
NEAR_JACCARD = 0.6  # of word pairs; one word changed among ten leaves 0.64
QUOTED_SHARE = 0.9  # of a long message's word pairs, found inside a longer one
# "Thank you" and "thanks" are as close as two texts get, yet neither tells anything about the other's case.
MIN_WORDS_TO_RESEMBLE = 4
# Two customers seldom write this many words alike by chance.
DISTINCTIVE_WORDS = 8
BLOCK_CELLS = 4_000_000  # of a labels-by-history comparison held at once


def text_key(text: str) -> str:
    """What equal messages share. One that is only an emoji or a link equals itself alone."""
    return normalize(text) or text.strip()


def is_distinctive(key: str) -> bool:
    return len(key.split()) >= DISTINCTIVE_WORDS


def near_duplicates(
    label_keys: Sequence[str], label_vectors: Vectors, keys: Sequence[str], vectors: Vectors
) -> list[set[int]]:
    """For each label, the positions of the messages that resemble it in wording or in meaning."""
    found: list[set[int]] = [set() for _ in label_keys]
    labels = [label for label, key in enumerate(label_keys) if len(key.split()) >= MIN_WORDS_TO_RESEMBLE]
    if not labels or not keys:
        return found
    for label, row in _alike_in_wording([label_keys[label] for label in labels], keys):
        found[labels[label]].add(row)
    compared = label_vectors[labels]
    for block in _blocks(len(keys), len(labels)):
        for row, label in np.argwhere(vectors[block] @ compared.T >= NEAR_COSINE).tolist():
            found[labels[label]].add(block.start + row)
    return found


def _alike_in_wording(label_keys: Sequence[str], keys: Sequence[str]) -> Iterator[tuple[int, int]]:
    # Only the labels' word pairs get columns. Sorting those of a whole history would take most of the time.
    vectorizer = text_features.CountVectorizer(analyzer=_word_pairs)
    labels, others = vectorizer.fit_transform(label_keys), vectorizer.transform(keys)
    sizes = np.array([len(_word_pairs(key)) for key in (*label_keys, *keys)])
    for block in _blocks(len(keys), len(label_keys)):
        shared = (labels @ others[block].T).tocoo()
        label_size, size = sizes[shared.row], sizes[len(label_keys) + block.start + shared.col]
        shorter = np.minimum(label_size, size)
        alike = shared.data >= NEAR_JACCARD * (label_size + size - shared.data)
        quoted = (shorter >= DISTINCTIVE_WORDS - 1) & (shared.data >= QUOTED_SHARE * shorter)
        hits = alike | quoted
        yield from zip(shared.row[hits].tolist(), (shared.col[hits] + block.start).tolist(), strict=True)


def _word_pairs(key: str) -> set[tuple[str, str]]:
    return set(pairwise(key.split()))


def _blocks(rows: int, labels: int) -> Iterator[slice]:
    step = max(1, BLOCK_CELLS // labels)
    return (slice(start, start + step) for start in range(0, rows, step))


# A short text that more conversations hold than this is a stock phrase, and points to none of them.
FEW_CONVERSATIONS = 3


def exclusions(
    exchanges: pd.DataFrame,
    turns: pd.DataFrame,
    labels: pd.DataFrame,
    encoder: Encoder,
) -> pd.DataFrame:
    """Pairs of a label and an exchange, with a reason: `same_text`, `near_duplicate`, `same_conversation`.

    A label's conversation is found by its id, and by its text too, since labels often come without ids or
    with another tool's.
    """
    conversation_ids = exchanges.conversation_id.tolist()
    customer_turns = turns[turns.role == "customer"]
    texts = [*exchanges.text.tolist(), *customer_turns.text.tolist()]
    key_of = {text: text_key(text) for text in set(texts)}
    holders: dict[str, set[str]] = defaultdict(set)
    for text, conversation in zip(
        texts, conversation_ids + customer_turns.conversation_id.tolist(), strict=True
    ):
        holders[key_of[text]].add(conversation)

    keys = [key_of[text] for text in texts[: len(exchanges)]]
    label_keys = [text_key(text) for text in labels.text]
    vectors, label_vectors = (text_vectors(each.text.tolist(), encoder) for each in (exchanges, labels))
    resembling = near_duplicates(label_keys, label_vectors, keys, vectors)
    rows_of_conversation, rows_of_key = defaultdict(list), defaultdict(list)
    for row, (conversation, key) in enumerate(zip(conversation_ids, keys, strict=True)):
        rows_of_conversation[conversation].append(row)
        rows_of_key[key].append(row)

    pairs = []
    exchange_ids = exchanges.exchange_id.tolist()
    for label, message, near in zip(labels.itertuples(), messages_of(labels), resembling, strict=True):
        conversations = _conversations_of(message, holders, {conversation_ids[row] for row in near})
        if pd.notna(label.conversation_id):
            conversations.add(label.conversation_id)
        reasons = {row: "same_conversation" for each in conversations for row in rows_of_conversation[each]}
        reasons |= dict.fromkeys(near, "near_duplicate")
        reasons |= dict.fromkeys(rows_of_key[text_key(label.text)], "same_text")
        pairs += [
            (exchange_ids[row], conversation_ids[row], reasons[row], label.id) for row in sorted(reasons)
        ]
    return pd.DataFrame(pairs, columns=["exchange_id", "conversation_id", "reason", "id"], dtype="string")


def marked(exchanges: pd.DataFrame, excluded: pd.DataFrame, labelled: Collection[str]) -> pd.DataFrame:
    """`near_sample` marks the exchanges in `excluded`, and `near_label` those of a message with a label.

    A message that is still to label is scored nowhere, so the classifier may learn from its conversation.
    """
    ids, of_labels = exchanges.exchange_id, excluded.exchange_id[excluded.id.isin(labelled)]
    return exchanges.assign(near_label=ids.isin(of_labels), near_sample=ids.isin(excluded.exchange_id))


def _conversations_of(label: Message, holders: dict[str, set[str]], resembling: set[str]) -> set[str]:
    """The conversations that this label may have been taken from."""
    own = text_key(label.text)
    earlier = [text_key(turn.text) for turn in label.context if turn.role == "customer"]
    found = {conversation for key in (own, *earlier) if is_distinctive(key) for conversation in holders[key]}
    with_own_text = holders[own]
    with_all_turns = with_own_text.intersection(*(holders[key] for key in earlier))
    for candidates in (with_own_text, with_all_turns, resembling):
        if len(candidates) <= FEW_CONVERSATIONS:
            found |= candidates
    return found
