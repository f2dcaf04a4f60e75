import pytest

from supportgate_dagster.knowledge.answers.reading import read_answers


@pytest.mark.parametrize(
    ("markdown", "text"),
    [
        (
            "| Plan | Theft |\n|-|-|\n| Flex | ✗ |\n| Annual | ✔️ |",
            "- Plan: Flex; Theft: No\n- Plan: Annual; Theft: Yes",
        ),
        (
            '=== "City"\n\n    1. Stop.\n    2. Turn the key.\n    3. Pull.',
            "1. Stop.\n2. Turn the key.\n3. Pull.",
        ),
        ("It is fixed.[^1]\n\n[^1]: Tampering is barred.", "It is fixed. (Tampering is barred.)"),
        ('Tap the <Icon icon="gear" /> icon.', "Tap the gear icon."),
        ("1.  \xa0 Open it.\n\n    ![menu](menu.png)\n\n2.  Save.", "1. Open it.\n2. Save."),
        ("You can [](https://a.example/x) edit it.", "You can edit it."),
        ("[TOC]  \n\nOpen Orders.", "Open Orders."),
    ],
)
def test_markup_is_read_as_its_readers_see_it(tmp_path, markdown, text):
    (tmp_path / "page.md").write_text(f"#\xa0Help\n\n{markdown}\n", encoding="utf-8")
    [answer] = read_answers([tmp_path])
    assert answer.title == "Help" and answer.text.endswith(text) and "TOC" not in answer.text
