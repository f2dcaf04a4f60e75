import random

import pytest

from supportgate_dagster.knowledge.answers.approved import ApprovedAnswer
from supportgate_dagster.knowledge.answers.sections import PASSAGE_CHARS, passages_of, sections_of
from supportgate_dagster.knowledge.answers.variables import filled, variables_in

PROSE = "This sentence says a little about the subject of the article. "


def sections(text, **fields):
    return sections_of(ApprovedAnswer("a", "Title", text, **fields))


def test_an_article_is_cut_at_its_headings_and_a_macro_is_not():
    text = f"Intro.\n\n## Care\n\n### Descaling\n\n{PROSE * 8}\n\n## Warranty\n\n{PROSE * 8}"
    assert [each.heading for each in sections(text)] == ["", "Care\nDescaling", "Warranty"]
    assert len(sections(text, macro=True)) == 1


@pytest.mark.parametrize(
    "form", ["{n}. Do", "{n}) Do", "Step {n}: Do", "## Step {n}\n\nDo", "## {n}. Do", "- Do"]
)
def test_steps_are_never_cut_apart_or_from_their_introduction(form):
    draw = random.Random(form)
    for _ in range(20):
        before, after = (
            "\n\n".join(PROSE * draw.randint(1, 9) for _ in range(draw.randint(1, 7))) for _ in "ab"
        )
        between = "\n" if form == "- Do" else draw.choice(["\n", f"\n\n{PROSE * 6}\n\n"])
        steps = [f"{form.format(n=n)} thing-{n}." for n in range(1, draw.randint(3, 12))]
        found = sections(f"{before}\n\nFollow these:\n\n{between.join(steps)}\n\n{after}")
        [holder] = [each.text for each in found if "thing-" in each.text]
        places = [
            holder.index(mark) for mark in ("Follow these:", *(f"thing-{n + 1}." for n in range(len(steps))))
        ]
        assert places == sorted(places)


@pytest.mark.parametrize(
    "text", [" ".join(f"word{n}" for n in range(900)), "".join(map(chr, range(0x4E00, 0x5800)))]
)
def test_passages_cover_their_section_and_fit_the_encoder(text):
    passages = passages_of(sections(text)[0])
    assert max(map(len, passages)) <= PASSAGE_CHARS + 30
    assert set("".join(passages)) == set(text) and all(
        word in " ".join(passages) for word in text.split()[1:]
    )


@pytest.mark.parametrize(
    "variable",
    [
        "{{contact.first_name}}",
        "{%customer.firstName%}",
        "#{ticket.customer.firstname}",
        "{{ticket.requester.first_name}}",
        "{{ first_name }}",
        "{{user.first_name|fallback:'there'}}",
        "{%customer.firstName,fallback=there%}",
        "${Contact.FirstName}",
        "{!Contact.FirstName}",
        "[first name]",
        "%FIRST_NAME%",
    ],
)
def test_a_first_name_is_found_and_filled_in_every_syntax(variable):
    assert variables_in(f"Hi {variable}, hello") == [variable]
    assert filled(f"Hi {variable}, hello", {"first_name": "Ana"}) == "Hi Ana, hello"


@pytest.mark.parametrize(
    "variable",
    [
        "{{ticket.id}}",
        "{{current_user.first_name}}",
        "{%user.firstName%}",
        "{{agent.name | default: 'us'}}",
        "{% if x %}",
        "[ORDER NUMBER]",
        "<tracking link>",
        "[insert date]",
        "*|FNAME|*",
        "$customer.name",
        "XXXX",
        "{{broken",
    ],
)
def test_any_other_variable_stays_and_is_found(variable):
    assert variables_in(filled(f"See {variable} now", {"first_name": "Ana"}))


def test_without_a_name_only_a_fallback_fills_it():
    assert filled("Hi {%customer.firstName,fallback=there%}", {}) == "Hi there"
    assert variables_in(filled("Hi {{first_name | capitalize}}", {}))


@pytest.mark.parametrize(
    "text",
    [
        "It is 20% off, or 30% with a code.",
        "Go to Settings > Account > Name.",
        "It costs $5.99.",
        "See https://a.example/a%20b%2Fc?x=%5Bd%5D",
        "Press [Enter] or <Ctrl>.",
        "Write to <help@a.example>.",
        "Sizes XL and XXL",
        "Thanks!\n__________\nThe team",
        "Tap [SIGN IN].",
    ],
)
def test_ordinary_text_has_no_variable(text):
    assert variables_in(text) == []


@pytest.mark.parametrize("blank", ["(insert address here)", "{0}", "%s", "__NAME__"])
def test_blanks_and_positional_variables_are_found(blank):
    assert variables_in(f"Hi {blank}, open it (insert the battery first).") == [blank]
