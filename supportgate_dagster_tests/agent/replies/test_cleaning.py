import pytest

from supportgate_dagster.agent.replies.cleaning import clean_reply, thread_words
from supportgate_dagster.agent.replies.vocabulary import Vocabulary, learn_vocabulary
from supportgate_dagster.core.messages import Message, Turn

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
        (f"Hello @someone, {STEP.lower()}", f"Hello, {STEP.lower()}"),
        (f"{STEP} Have a lovely evening!", f"{STEP} Have a lovely day!"),
        ("(1) You can track it in the app, gustavo.", "You can track it in the app."),
        ("Please try the app 🙂 KW", "Please try the app 🙂"),
        ("could you restart the lamp", "Could you restart the lamp?"),
        ("2/2 Also, you can pay by card &amp; by transfer.", "You can pay by card & by transfer."),
        (f"Dear Tom,\n\n{STEP}\n\nKind regards,\nIngrid Holm\nCustomer Care", f"Hello. {STEP}"),
        (f"Hi Tom,\n{STEP}\nThanks,\nIngrid", f"Hi. {STEP}"),
        (f"{STEP} /KW https://example.com/app", f"{STEP} https://example.com/app"),
    ],
)
def test_a_cut_leaves_whole_sentences(reply, cleaned):
    assert clean_reply(reply) == cleaned


@pytest.mark.parametrize(
    "sentence",
    [
        # People
        "We will tell Gustavo how pleased you are.",
        "Please ask for Gustavo at the desk.",
        "You can speak with Gustavo about it.",
        "Please check the app Gustavo.",
        "Go to the shop Gustavo and try again.",
        "This is Ingrid from the care team.",
        "She will be delighted.",
        "Please write to __email__ again.",
        "Please use tom.berg@example.com to sign in.",
        # One customer's numbers
        "Please quote booking QX7R2M.",
        "Your code is HZKWPL.",
        "Please keep order #4471 at hand.",
        "You can board flight 212.",
        "Please take seat 14C.",
        "Please use the card ending in 4242.",
        "It goes to 12 Mill Road.",
        # One day or incident
        "The outage is resolved.",
        "The site is back online.",
        "Our engineers are repairing the line.",
        "Forest fires are slowing all deliveries.",
        "There's currently a queue at the depot.",
        "There is still nothing free.",
        "We had a shortage of drivers.",
        "The sale ends tomorrow.",
        "It leaves at 6:40pm.",
        "A fix will be out shortly.",
        "Happy holidays!",
        # One case
        "We've replied to your DM.",
        "I have changed it for you.",
        "I see two payments.",
        "Sorry, but it does not look good for a swap.",
        "Apologies we are experiencing long queues.",
        "Please use the link from above.",
        "Your parcel is in the depot.",
        "Since you paid by card, there is no fee.",
        # An answer to a question that the new customer did not ask
        "Unfortunately not.",
        "That is correct.",
        "We sure do!",
        # Its link is missing
        "Please use the following link.",
    ],
)
def test_what_suited_one_customer_goes(sentence):
    assert clean_reply(f"{sentence} {STEP}") == STEP


@pytest.mark.parametrize(
    "reply",
    [
        "You can see your charges on the account page.",
        "Go to Settings > Billing and tap Update Card.",
        "To cancel, head to Account, then Subscription, and click Cancel Plan.",
        "Try another browser, such as Chrome or Firefox.",
        "You can pay with PayPal, Visa or Apple Pay.",
        "Please call us on 1-800-555-0142. We are open 8:00 am - 7:00 pm ET Monday-Friday.",
        "Our team is here 24/7 at support@example.com.",
        "Checked bags can weigh up to 23 kg. Each extra bag costs $35.",
        "Use 1/2 cup of vinegar to descale it.",
        "If your order is delayed, you can cancel it in the app.",
        "Error 17 means your session has expired, so please log in again.",
        "Could you tell us which version you're using?",
        "Please DM us the device you're using and we'll take a look.",
        "Back up your photos before you reset the phone.",
        "Unplug the router for 30 seconds. That usually clears it.",
        "Your order number is in the confirmation email.",
        "The steps are at https://example.com/help/1/2?a=b&copy=1",
    ],
)
def test_help_for_anybody_stays_as_it_is(reply):
    assert clean_reply(reply) == reply


@pytest.mark.parametrize(
    ("reply", "cleaned"),
    [
        (f"{STEP} If that fails, you can also... 1/2", STEP),
        (f"{STEP} Then send us the code and the", STEP),
        (f"and that is all. {STEP} 2/2", STEP),
        (f"We https://example.com/song! {STEP}", STEP),
        (f"I see a second payment. It can take a week to drop off. {STEP}", STEP),
        (f"Our friends @4711 handle that. Please write to them. {STEP}", STEP),
        ("Hi Ana! I have moved your delivery. Thanks for reaching out! ^KL", ""),
        ("Hi! #ShineOn https://example.com/a", ""),
    ],
)
def test_fragments_and_stumps_go(reply, cleaned):
    assert clean_reply(reply) == cleaned


def test_a_place_is_repeated_only_to_a_customer_who_named_it():
    reply, past = f"{STEP} Enjoy Lisbon!", "Off to Lisbon"
    there = Message("Can I move it?", (Turn("customer", "My parcel goes to Lisbon"),))
    assert clean_reply(reply, past, new_words=thread_words(there)) == reply
    assert clean_reply(reply, past, new_words=thread_words(Message("Off to Oslo"))) == STEP


def test_the_past_customers_phone_number_goes():
    assert clean_reply(f"Please call 020 7946 0321. {STEP}", "Ring me: 02079460321") == STEP


def test_the_history_tells_a_brands_terms_from_names():
    replies = ["Returns are free with Glowclub."] * 3 + ["Hi Rosalind, thanks for writing."] * 3
    learned = learn_vocabulary([Message("Hello")] * 6, replies)
    vocabulary = Vocabulary.from_json(learned.to_json())
    assert clean_reply("Delivery is free with Glowclub.") == ""
    assert clean_reply("Delivery is free with Glowclub.", "", vocabulary) == "Delivery is free with Glowclub."
    assert clean_reply(f"Try the Rosalind account. {STEP}", "", vocabulary) == STEP


def test_a_long_reply_is_cut_between_sentences():
    reply = f"{STEP} You can also call us. Either way is free."
    assert clean_reply(reply, max_chars=len(STEP) + 25) == f"{STEP} You can also call us."
    assert clean_reply(reply, max_chars=len(STEP) - 1) == ""
