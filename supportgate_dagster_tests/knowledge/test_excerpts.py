import pytest

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.excerpts import REPLY_CHARS, excerpt
from supportgate_dagster.knowledge.answers.sections import sections_of
from supportgate_dagster.knowledge.answers.words import weighted_stems

MORE = " It is kept with the other settings of the shop, and applies to all of its tills." * 3


def steps(what):
    return f"1. Open the menu.{MORE}\n2. Choose {what}.\n3. Confirm."


def chosen(text, question, closest=""):
    """The section whose heading has `closest` is a little more similar than the others."""
    sections = sections_of(ApprovedAnswer("a", "Title", text))
    similarities = {each: 0.5 + 0.1 * bool(closest and closest in each.heading) for each in sections}
    return excerpt(similarities, question, weighted_stems(question, "en"), "en")[0].text


ACCOUNTS = f"""Each till has an account. This article explains how to manage it.

# Prerequisites

You must be the owner.

# Creating an account

{steps("New")}

# Deleting an account

{steps("Remove")}

# Warning

Its receipts are lost."""


def test_steps_come_with_their_prerequisites_and_without_the_opposite_steps():
    text = chosen(ACCOUNTS, "How do I create an account?", "Creating")
    assert text.startswith("Each till has an account.\n\nPrerequisites:\nYou must be the owner.")
    assert "Choose New" in text and "Choose Remove" not in text and "receipts" not in text


def test_a_warning_goes_with_the_steps_before_it():
    text = chosen(ACCOUNTS, "How do I delete an account?", "Deleting")
    assert "You must be the owner" in text and "Choose New" not in text
    assert text.endswith("3. Confirm.\n\nWarning:\nIts receipts are lost.")


def test_a_question_about_how_gets_steps_even_where_the_prerequisites_are_closer():
    assert "2. Choose" in chosen(ACCOUNTS, "How do I get an account as the owner?", "Prerequisites")


def test_prerequisites_stay_with_their_own_part_of_an_article():
    text = "\n\n".join(
        f"# {part}\n\n## Before you start\n\nHave {need}.\n\n## Steps\n\n{steps(part)}"
        for part, need in [("Printing receipts", "paper"), ("Scanning barcodes", "a scanner")]
    )
    found = chosen(text, "How do I scan barcodes?", "Scanning")
    assert "Have a scanner" in found and "paper" not in found


@pytest.mark.parametrize(
    ("question", "tabs"), [("How do I sign out?", 3), ("How do I sign out on Android?", 1)]
)
def test_every_tab_is_sent_unless_the_question_names_one(question, tabs):
    text = "\n\n".join(f"## {tab}\n\n{steps('Sign out')}" for tab in ("Web", "iOS", "Android"))
    found = chosen(text, question, "Android")
    assert found.count("2. Choose") == tabs and "Android:" in found


def test_one_entry_of_a_list_of_questions_is_sent_and_a_yes_keeps_its_question():
    text = (
        "Ask us anything.\n\n## Do you repair tills?\n\nYes, in a week.\n\n## Where is the shop?\n\nIn Leeds."
    )
    assert chosen(text, "Where is your shop?", "Where") == "In Leeds."
    assert chosen(text, "Is repair impossible?", "repair") == "Do you repair tills?\nYes, in a week."


def test_a_short_article_on_one_subject_is_sent_whole():
    text = "## Overview\n\nReturns are free.\n\n## Sale items\n\nThese cannot go back."
    assert chosen(text, "Are returns free?") == "Returns are free.\n\nSale items:\nThese cannot go back."


def test_sections_that_are_all_as_likely_do_not_make_an_endless_reply():
    text = "\n\n".join(f"# Part {name}\n\n{MORE * 4}{name}" for name in "abcde")
    assert 900 < len(chosen(text, "Tell me about it")) <= REPLY_CHARS + 50


def test_a_procedure_loses_its_mention_of_a_picture_and_no_step():
    text = "# Steps\n\n1. Press Till, as shown in the image below.\n2. Confirm."
    assert chosen(text, "How?").endswith("1. Press Till.\n2. Confirm.")


def test_beside_another_section_a_heading_stays_even_if_its_words_are_in_the_text():
    text = f"## Flex plan\n\nNo fee.\n\n{steps('End')}"
    text += f"\n\n## Annual plan\n\nAn annual plan has a fee.\n\n{steps('Pay')}"
    assert "Annual plan:\nAn annual plan has a fee." in chosen(text, "How do I leave?")


def test_of_two_opposite_procedures_only_the_one_that_is_named_is_sent():
    text = "\n\n".join(f"## Turn {way} the alarm\n\n{steps(way.title())}" for way in ("on", "off"))
    found = chosen(text, "How do I switch the alarm off?", "Turn on")
    assert "Choose Off" in found and "Choose On" not in found


def test_steps_in_prose_can_win_against_numbered_ones():
    text = f"## Pausing for a while\n\n{steps('Pause')}"
    text += f"\n\n## Restarting early\n\nGo to Account and tap Resume.{MORE}"
    assert "tap Resume" in chosen(text, "How do I restart?", "Restarting")


@pytest.mark.parametrize(("question", "rows"), [("What does E02 mean?", 1), ("What do the codes mean?", 3)])
def test_a_table_is_cut_to_the_row_that_is_asked_for(question, rows):
    table = "\n".join(f"- Code: E0{number}; Meaning: Fault {number}" for number in (1, 2, 3))
    found = chosen(f"Find your code.\n\n{table}\n\nCall us if it stays.", question)
    assert found.count("- Code") == rows and "E02" in found and found.endswith("Call us if it stays.")
