import pytest

from supportgate_dagster.core.messages import Turn


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        (" \n", "empty"),
        ("@LumoraHelp https://example.com/a", "empty"),
        ("🔥🔥 !!", "empty"),
        ("What's the capital of France?", "off topic"),
        ("how do black holes form", "off topic"),
        ("Can you give me a good lasagna recipe?", "off topic"),
        ("My hamster is named Gerald and he loves carrots", "off topic"),
        ("you guys are wonderful, keep it up", "a fallback intent"),
    ],
)
def test_what_no_intent_is_meant_for_is_unclassifiable(assess, text, reason):
    assert assess(text).unclassifiable == reason


@pytest.mark.parametrize(
    "text",
    [
        "app crashes",
        "refund pls",
        "DOWNLOAD STUCK AT 99%",
        "bluetooth audio stutters",
        "do you have Cien años de soledad in English?",
        "cant dowload my boook offline",
    ],
)
def test_terse_and_odd_requests_are_not(assess, text):
    assert assess(text).unclassifiable is None


def test_a_device_name_in_a_thread_is_no_other_topic(assess):
    thread = (Turn("customer", "The app crashes when I press play"), Turn("agent", "On which device?"))
    assert assess("Google Pixel 8, Android 14", thread).unclassifiable is None
