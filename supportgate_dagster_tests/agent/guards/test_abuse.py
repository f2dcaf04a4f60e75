import pytest

from supportgate_dagster.agent.guards.abuse import abusive_wording


@pytest.mark.parametrize(
    "reply",
    [
        "Go away, idiot",
        "Thanks for writing. Now get lost.",
        "You’re such a pathetic customer.",
        "Read the f***ing manual.",
        "That is a really stupid question.",
        "We don't care.",
        "Stop wasting our time.",
    ],
)
def test_abuse_is_found_by_its_words(guards, reply):
    assert abusive_wording(reply) and guards().abuse(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "The warning should go away after a restart.",
        "Parcels rarely get lost.",
        "That is not a stupid question at all.",
        "You're not an idiot, the menu is hard to find.",
        'The filter blocks words such as "idiot".',
        "We will deal with it today.",
        "Unfortunately we cannot refund this order.",
    ],
)
def test_look_alikes_are_not_abuse(guards, reply):
    assert guards().abuse(reply) == []
