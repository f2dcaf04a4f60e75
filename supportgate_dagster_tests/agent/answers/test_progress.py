import pytest

from supportgate_dagster.agent.answers.letter import known_values
from supportgate_dagster.agent.fit.estimate import read_draft
from supportgate_dagster.importers.mail.reading import read_mail

STEPS = "Try descaling the kettle: boil vinegar in it, then rinse it."


@pytest.fixture
def encoder(models):
    return models.encoder


def faults(text, encoder, draft=STEPS):
    return " ".join(read_draft(read_mail(text).message(), draft, encoder).faults)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Thanks, I fixed the limescale!", "is solved"),
        ("Never mind, the kettle works again.", "is solved"),
        ("I already descaled it and it is still chalky", "has tried"),
        ("I have descaled the kettle three times and it is chalky", "has tried"),
        ("I followed your descaling guide, no luck", "has tried"),
    ],
)
def test_advice_is_held_from_a_customer_who_is_past_it(encoder, text, fault):
    assert fault in faults(text, encoder)


@pytest.mark.parametrize(
    "text",
    ["How do I descale it?", "I fixed the lid but there is limescale", "I tried wiping the limescale off"],
)
def test_advice_goes_to_a_customer_who_still_needs_it(encoder, text):
    assert not faults(text, encoder)


def test_good_news_may_be_answered_with_a_courtesy(encoder):
    assert not faults("Thanks, that worked!", encoder, "Glad to hear it!")


@pytest.mark.parametrize(
    ("sender", "first_name"),
    [("Mr John Smith", "John"), ("Dr. Ann Lee", "Ann"), ("Mrs Smith", None), ("Accounts Payable", None)],
)
def test_a_title_or_a_department_is_no_first_name(sender, first_name):
    message = read_mail("Hello", headers={"From": f'"{sender}" <a@b.example>'}).message()
    assert known_values(message).get("first_name") == first_name
