"""Masks that an earlier build made are used again only where they are still right."""

from upath import UPath

from supportgate_dagster.agent.replies import retrieval
from supportgate_dagster.agent.replies.retrieval import PastReplies
from supportgate_dagster.core.messages import Message
from supportgate_dagster.models.memo import remembering

QUESTIONS = ["My lamp flickers", "The bulb keeps blinking", "Why is my light unsteady?"]
HISTORY = [[question, "Please install update 482913."] for question in QUESTIONS]


def test_a_detail_is_masked_once_fewer_customers_were_sent_it(build, encoder, tmp_path, monkeypatch):
    def shown(replies):
        with remembering(UPath(tmp_path / "memo"), "code"):
            return replies.search([Message(QUESTIONS[0])], encoder, 1)[0][0].reply

    three, two = (PastReplies.open(build(history)[0]) for history in (HISTORY, HISTORY[:2]))
    for fewer in (two, three.without("c2")):
        assert shown(three) == "Please install update 482913."
        assert shown(fewer) == "Please install update __number__."

    monkeypatch.delattr(retrieval, "masked")
    assert shown(three.without("c2")) == "Please install update __number__."
