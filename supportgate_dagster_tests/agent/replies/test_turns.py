import pytest

from supportgate_dagster.agent.replies.turns import already_sent, leaves_a_question_open
from supportgate_dagster.core.messages import Message, Turn

ASKED = (Turn("customer", "No sound"), Turn("agent", "Which plan are you on?"))
CLOSING = "Great! Let us know if you need anything else. https://example.com/song"


@pytest.mark.parametrize(
    ("message", "reply", "is_open"),
    [
        (Message("Why is my parcel late?"), "We are very sorry for the delay. We must do better.", True),
        (Message("Why is my parcel late?"), "Sorry! What is the latest scan?", False),
        (Message("Do credits expire?"), "Good question! Credits last for 12 months.", False),
        (Message("why is my parcel late"), "We are very sorry for the delay.", True),
        (Message("Are you open?"), "Always.", False),
        (Message("My parcel is late."), "We are very sorry for the delay.", False),
        (Message("The free one.", ASKED), CLOSING, True),
        (Message("Thanks, it works again.", ASKED), CLOSING, False),
    ],
)
def test_mere_courtesy_leaves_a_question_open(message, reply, is_open):
    assert leaves_a_question_open(reply, message) == is_open


@pytest.mark.parametrize(
    ("reply", "repeats"),
    [
        ("Got it. Does signing out > restarting the lamp > signing in help? Keep us posted.", True),
        ("Could you try reinstalling the app? Does it make a difference?", False),
    ],
)
def test_a_step_in_other_words_has_been_sent_already(reply, repeats):
    earlier = Turn(
        "agent", "Hi Ana! Could you try signing out and restarting the app? Does it make a difference?"
    )
    assert already_sent(reply, Message("No luck", (earlier,))) == repeats
