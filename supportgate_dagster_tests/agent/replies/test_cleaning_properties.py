"""Replies put together from parts, so that what must go and what must stay are both known."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from supportgate_dagster.agent.replies.cleaning import clean_reply

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=400)

NAMES = [
    "Ngozi",
    "José",
    "Mary Ann",
    "Jean-Luc",
    "O'Neil",
    "Will",
    "Hope",
    "Mr. Okafor",
    "Åsa",
    "DeShawn",
    "JJ",
]
OPENINGS = [
    "Hi {}! ", "Hey, {}. ", "Hello {}, sorry about that. ", "{}, we understand. ", "Thanks, {}. ",
    "Sorry about that, {}! ", "Good afternoon {}. ", "Thank you for your patience {}. ", "Oh no, {}! ",
    "We're sorry, {}, for the trouble. ", "Dear {},\n\n", "Hi there {} - thanks for asking. ",
]  # fmt: skip
STEPS = [
    "You can track it in the app.",
    "Please restart the lamp and pair it again.",
    "Could you try another cable?",
    "Our team is here 24/7, so just call 1-800-555-0142.",
    "Go to Settings > Devices and tap Forget.",
]
SIGNATURES = [
    " ^QZ", " *QZX", " /QZ", "^QZ", " ^qz", " -Quentin", " - Quentin Z.", " ~Quentin", " — Quentin", " (QZ)",
    " ^Quentin", " QZ", "\n\nBest regards,\nQuentin Zeller\nSupport", "\nCheers,\nQuentin",
]  # fmt: skip
MARKERS = ["", " 1/2", " (2/2)", " [1/3]", " (cont)", " 1 of 2"]


@st.composite
def replies(draw):
    name, step = draw(st.sampled_from(NAMES)), draw(st.sampled_from(STEPS))
    signature, marker = draw(st.sampled_from(SIGNATURES)), draw(st.sampled_from(MARKERS))
    ending = marker + signature if "\n" in signature or draw(st.booleans()) else signature + marker
    start = draw(st.sampled_from(["", "@90210 ", "@sam_k @90210 ", "__cust__ "]))
    return start + draw(st.sampled_from(OPENINGS)).format(name) + step + ending, name, step


@seeded
@given(replies())
def test_the_step_stays_and_all_that_was_put_around_it_goes(parts):
    reply, name, step = parts
    cleaned = clean_reply(reply).text
    assert cleaned.lower().endswith(step.lower())
    before = cleaned[: -len(step)]
    assert re.fullmatch(r"[A-Za-z ,.!'\n-]*", before)
    assert not set(re.findall(r"\w+", name)) & set(re.findall(r"\w+", before))


@seeded
@given(replies())
def test_cleaning_twice_changes_nothing_more(parts):
    once = clean_reply(parts[0]).text
    assert clean_reply(once).text == once


PIECES = [
    *NAMES,
    *OPENINGS,
    *STEPS,
    *SIGNATURES,
    *MARKERS,
    *"\n\r ,.:…😊\ue000\uf800\ud83d",
    "www.a.io",
    "&amp;",
]


@seeded
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=12).map("".join))
def test_any_text_can_be_cleaned(reply):
    cleaned = clean_reply(reply).text
    assert not re.search("[\ue000-\uf8ff]", cleaned)
