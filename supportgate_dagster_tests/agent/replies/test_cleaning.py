import pytest

from supportgate_dagster.agent.replies.cleaning import clean_reply
from supportgate_dagster.agent.replies.dated import is_dated
from supportgate_dagster.agent.replies.masking import masked
from supportgate_dagster.agent.replies.vocabulary import Vocabulary, learn_vocabulary

STEP = "You can change the address in the app."


@pytest.mark.parametrize(
    ("reply", "cleaned"),
    [
        (f"Hi Oluwaseun, sorry about that. {STEP}", f"Hi, sorry about that. {STEP}"),
        (f"hi marta, {STEP.lower()}", f"Hi, {STEP.lower()}"),
        (f"Hey Jean-Luc! {STEP}", f"Hey! {STEP}"),
        (f"Good morning, Mrs. Dijk. {STEP}", f"Hello. {STEP}"),
        (f"Priya, {STEP.lower()}", STEP),
        ("Sorry, Will, that should not happen.", "Sorry, that should not happen."),
        ("Thanks for telling us Éloïse!", "Thanks for telling us!"),
        ("Thanks, Mike, for the idea.", "Thanks for the idea."),
        (f"Hello @someone, {STEP.lower()}", f"Hello, {STEP.lower()}"),
        (f"{STEP} Have a lovely evening!", f"{STEP} Have a lovely day!"),
        ("Please try the app 🙂 KW", "Please try the app 🙂"),
        ("Please try the app /KW", "Please try the app."),
        ("Yes, you can pay by card &amp; by transfer.", "You can pay by card & by transfer."),
        (f"Dear Tom,\n\n{STEP}\n\nKind regards,\nIngrid Holm\nCustomer Care", f"Hello,\n\n{STEP}"),
        (f"Hi Tom,\n{STEP}\nThanks,\nIngrid", f"Hi,\n{STEP}"),
        (f"{STEP} /KW https://example.com/app", f"{STEP} https://example.com/app"),
        (f"{STEP} 1/2\nThen save it. ^KW 2/2", f"{STEP}\nThen save it."),
        ("Hallo Anna, bitte starten Sie neu.", "Hallo, bitte starten Sie neu."),
        ("Sehr geehrter Herr Müller,\n\nBitte starten Sie neu.", "Bitte starten Sie neu."),
        ("田中様\n再起動してください。", "再起動してください。"),
    ],
)
def test_names_and_signatures_go(reply, cleaned):
    assert clean_reply(reply)[:2] == (clean_reply(cleaned).sentences, True)
    assert clean_reply(reply).text == cleaned


@pytest.mark.parametrize(
    "reply",
    [
        "Go to Settings > Billing and tap Update Card.",
        "To cancel, head to Account, then Subscription, and click Cancel Plan.",
        "Open Account, Settings.",
        "You can pay with PayPal, Visa or Apple Pay.",
        "Please call us on 1-800-555-0142. We are open 8:00 am - 7:00 pm ET Monday-Friday.",
        "Our team is here 24/7 at support@example.com.",
        "Use 1/2 cup of vinegar to descale it.",
        "Fill it to 3/4",
        "The steps are at https://example.com/help/1/2?a=b&copy=1",
        "Please try these steps: 1. Turn it off. 2. Turn it on. 3. If that fails, repeat.",
        "To reset it:\n\n1. Open Settings\n2. Tap Reset\n   - Choose All\n\nThat takes a minute.",
        "Step 1 of 2: unplug it.\nStep 2 of 2: plug it in.",
        "Check these:\n- Cable\n- Fuse",
        "Check these.\n* USB\n* Power",
        "Choose a plan.\n- Basic\n- Plus",
        "In Settings,\ntap Reset.",
        "再起動してください。それで直ります。",
    ],
)
def test_steps_and_line_breaks_stay_as_they_are(reply):
    assert clean_reply(reply).text == reply
    assert clean_reply(reply).is_whole


@pytest.mark.parametrize(
    "reply",
    [
        f"{STEP} If that fails, you can also... 1/2",
        f"{STEP} Then send us the",
        f"{STEP} 2/2",
        f"{STEP} (cont)",
    ],
)
def test_a_reply_with_a_part_missing_is_not_whole(reply):
    assert not clean_reply(reply).is_whole


def test_the_history_tells_names_from_a_brands_terms():
    replies = ["Returns are free with Glowclub."] * 3 + ["Hi Rosalind, thanks for writing."] * 3
    vocabulary = Vocabulary.from_json(learn_vocabulary(replies).to_json())
    assert clean_reply("Please try the app, Rosalind.", vocabulary).text == "Please try the app."
    assert clean_reply("Welcome, Glowclub!", vocabulary).text == "Welcome, Glowclub!"


@pytest.mark.parametrize(
    ("sentence", "dated"),
    [
        ("The outage is resolved.", True),
        ("The sale ends tomorrow.", True),
        ("We've replied to your DM.", True),
        ("I see that you paid twice.", True),
        ("Our engineers are working on it.", True),
        ("Unfortunately not.", True),
        ("Will do!", True),
        ("We will have you on your way soon.", True),
        ("Your praise goes to her manager.", True),
        ("If your order is delayed, you can cancel it in the app.", False),
        ("You can see your charges on the account page.", False),
        ("Deliveries pause on public holidays.", False),
    ],
)
def test_what_was_true_of_one_day_or_case_is_known(sentence, dated):
    assert is_dated(sentence) == dated


def test_details_are_masked_unless_public():
    text = (
        "Ines, write from ines@example.org or 020 7946 0321 about QX7R2M at 12 Mill Road, for £41.20: "
        "https://a.example/r/9f3k. Or call 1-800-555-0142, wait 30 seconds and see https://a.example/help"
    )
    assert masked(text, lambda detail: "800" in detail, {"ines"}) == (
        "__name__, write from __email__ or __phone__ about __number__ at __address__, for __amount__: "
        "__link__. Or call 1-800-555-0142, wait 30 seconds and see https://a.example/help"
    )
