"""What the index leaves out, and the audit that would notice if it did not."""

import lancedb
import pandas as pd
import pytest

from supportgate_dagster.core.messages import Turn, dump_context
from supportgate_dagster.knowledge.audit import find_leaks

OPENER = "My desk lamp flickers every evening since the last firmware update"
FOLLOW_UP = "Still no luck"
LABELLED = [OPENER, "Please reset it.", FOLLOW_UP, "Please try a new bulb."]
OTHERS = [
    ["How do I get a copy of my invoice?", "It is under Orders."],
    ["Which bulbs fit the floor lamp?", "Any with a screw base.", "Thanks", "You're welcome!"],
]


def label(text, conversation_id=None, earlier=()):
    context = dump_context(Turn("customer", turn) for turn in earlier)
    return pd.DataFrame([{"id": "g1", "conversation_id": conversation_id, "text": text, "context": context}])


@pytest.mark.parametrize(
    ("labels", "kinds"),
    [
        (label(OPENER), ["same_text", "same_conversation"]),
        (label(f"@lumora {OPENER.upper()}!!! https://example.com/a"), ["same_text", "same_conversation"]),
        (label(OPENER, "another tool's id"), ["same_text", "same_conversation"]),
        (label(OPENER.replace("desk", "reading")), ["near_duplicate", "same_conversation"]),
        (label("Retyped beyond recognition", "c0"), ["same_conversation", "same_conversation"]),
        (label(FOLLOW_UP, earlier=[OPENER]), ["same_conversation", "same_text"]),
    ],
)
def test_a_labels_conversation_is_left_out_and_is_found_if_left_in(build, encoder, labels, kinds):
    folder, built = build([LABELLED, *OTHERS], labels)
    assert built.excluded.reason.tolist() == kinds
    assert built.exchanges.exchange_id.tolist() == ["c1.0", "c2.0", "c2.1"]
    leaks, read = find_leaks(folder, labels, encoder)
    assert (len(leaks), read) == (0, 3)

    unfiltered, _ = build([LABELLED, *OTHERS])
    leaks, _ = find_leaks(unfiltered, labels, encoder)
    assert leaks.iloc[0].tolist() == ["g1", "c0.0", kinds[0]]
    assert set(leaks.exchange_id) <= {"c0.0", "c0.1"}


def test_a_stock_phrase_takes_only_its_copies_with_it(build):
    thanked = [[f"Where is order {number}?", "On its way.", "Thanks!", "Any time."] for number in range(5)]
    _, built = build(thanked, label("thanks"))
    assert built.excluded.exchange_id.tolist() == [f"c{number}.1" for number in range(5)]


def test_a_label_without_words_excludes_no_other_such_message(build):
    _, built = build([["😡", "Oh no."], ["😍", "Thanks!"], ["https://example.com/a", "Nice."]], label("😡"))
    assert built.excluded.exchange_id.tolist() == ["c0.0"]


def test_a_row_planted_in_the_stored_table_is_found_whatever_its_vector(build, encoder):
    labels = label(OPENER)
    folder, _ = build([LABELLED, *OTHERS], labels)
    table = lancedb.connect(folder).open_table("exchanges")
    row = table.to_arrow().to_pylist()[0]
    table.add([row | {"exchange_id": "planted", "text": f"{OPENER} again"}])
    leaks, _ = find_leaks(folder, labels, encoder)
    assert leaks.values.tolist() == [["g1", "planted", "near_duplicate"]]
