"""What is marked beside a reply, and who has which reply open. The texts are model-written."""

import random

import pytest

from supportgate_dagster.app.console.queues.leases import LEASE_SECONDS, Leases
from supportgate_dagster.app.console.queues.sources import checked, cited_by, marked
from supportgate_dagster.core.messages import Message, ToolCall, Turn
from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster_tests.trials.shop import ANSWERS

ARTICLES = {
    id_: ApprovedAnswer(id_, title, text, f"https://shop.example/{id_}")
    for id_, (title, text, _) in ANSWERS.items()
}
ASKED = Message("How do I return an item?")
RIGHT = "You can send back any unused item within 45 days."


def doubted(pieces):
    return [each["text"] for each in pieces if each["doubts"]]


@pytest.mark.parametrize(
    "wrong",
    [
        "You can send back any unused item within **90 days**.",
        "Start at https://elsewhere.example/returns today.",
        "Our couriers collect parcels from Antarctica by helicopter.",
        "It’s a fee of $12 &amp; no more.",
    ],
)
def test_only_the_unsupported_sentence_is_marked_as_it_was_written(wrong):
    link = "Full article: https://shop.example/returns"
    reply = f"Hi Ana,\n\n{RIGHT}  {wrong}\n\n{link}\n\nKind regards,\nThe support team"
    _, pieces = checked(ASKED, reply, [ARTICLES["returns"]], lambda _: [])
    assert doubted(pieces) == [wrong]
    assert "".join(each["text"] for each in pieces) == reply


def test_a_further_article_supports_another_subject_and_excuses_no_contradiction():
    def shown(reply, found):
        articles, pieces = checked(ASKED, reply, [ARTICLES["returns"]], lambda _: [ARTICLES[found]])
        return [each.id for each in articles], doubted(pieces)

    assert shown(f"{RIGHT} {ARTICLES['descaling'].text}", "descaling") == (["returns", "descaling"], [])
    wrong = RIGHT.replace("45", "7")
    assert shown(wrong, "wholesale") == (["returns"], [wrong])


def test_a_reply_that_cites_nothing_is_held_against_the_closest_article_and_the_tools():
    reply = f"{RIGHT} Your refund is $31."
    looked_up = Message(ASKED.text, (Turn("agent", "", (ToolCall("order", "{}", '{"refund": "$31"}'),)),))
    for message, expected in ((ASKED, ["Your refund is $31."]), (looked_up, [])):
        articles, pieces = checked(message, reply, [], lambda _: [ARTICLES["returns"], ARTICLES["jam"]])
        assert (articles, doubted(pieces)) == ([ARTICLES["returns"]], expected)


def test_the_cited_articles_are_the_right_translation_and_those_linked_whole():
    german = ApprovedAnswer("returns", "Rückgabe", "Sie können alles zurückgeben.", language="de")
    shorter = ApprovedAnswer("j", "J", "Other.", "https://shop.example/j")
    staff = ApprovedAnswer("staff", "Staff", "Secret.", "https://shop.example/staff", left_out="internal")
    reply = f"{RIGHT} See https://shop.example/jam. And https://shop.example/staff"
    found = cited_by(reply, "returns", [german, shorter, staff, *ARTICLES.values()])
    assert found == [ARTICLES["returns"], ARTICLES["jam"]]


def test_marking_never_changes_a_text():
    draw = random.Random(0)
    parts = [
        "Yes.",
        "no",
        " ",
        "\n",
        "\r\n",
        "\u2028",
        "\xa0",
        "😀",
        "<b>",
        "。",
        "返品",
        "e.g.",
        "!",
        "A.Bc",
    ]
    for _ in range(500):
        text = "".join(draw.choices(parts, k=draw.randrange(12)))
        pieces = marked(text, [(draw.choice(parts), "why")])
        assert "".join(each["text"] for each in pieces) == text
        assert len(doubted(pieces)) == bool(text.strip())


def test_an_open_reply_is_kept_while_it_is_renewed_and_is_free_within_a_minute_after():
    now = 0
    leases = Leases(lambda: now)
    for now in range(0, 10 * LEASE_SECONDS, LEASE_SECONDS - 1):
        assert [leases.take("reviews", "Bo", "ab" if now else "b"), leases.take("reviews", "ada", "a")] == [
            "b",
            "a",
        ]
    assert leases.take("reviews", "ADA", "ab") == "a"
    now += 60
    assert [leases.take("reviews", "Bo", "ab"), leases.take("reviews", "Ada", "a")] == ["a", None]
