import pytest

from supportgate_dagster.home.brand import Home
from supportgate_dagster_tests.console.servers import client_of, label, next_message, ok
from supportgate_dagster_tests.homes import BRAND


def with_intents(root, count):
    """A brand with one message labelled `topic_1` that needs a person, and two to label."""
    home = Home(root)
    folder = home.brand_folder(BRAND)
    folder.mkdir(parents=True)
    (folder / "brand.toml").touch()
    intents = (f'[topic_{number}]\ndescription = "About it."\n' for number in range(1, count + 1))
    (folder / "intents.toml").write_text("".join(intents))
    rows = "id,text,intent,should_escalate\nold,Where is it?,topic_1,true\nb,Is it blue?,,\nc,Is it red?,,\n"
    (folder / "golden.csv").write_text(rows)
    return home


@pytest.mark.slow
@pytest.mark.parametrize("intent", ["topic_1", "topic_2"])
def test_relabelling_in_find_drops_an_old_needs_a_person_and_undo_brings_both_back(tmp_path, intent):
    home = with_intents(tmp_path, 2)
    client, before = client_of(home), home.brand(BRAND).labels
    message = next_message(client, "find", "Ada", prefer="old")
    saved = ok(label(client, "find", "Ada", message, intent, None, message["entry"]))
    assert saved["note"] == f"Saved: {intent}. It was: topic_1, needs a person."
    assert home.brand(BRAND).labels.should_escalate.isna().all()
    undo = {"name": "Ada", "queue": "find", "key": "old", "entry": message["entry"]}
    assert (
        ok(client.post(f"/console/brands/{BRAND}/labels/undo", json=undo))["item"]["text"] == "Where is it?"
    )
    assert home.brand(BRAND).labels[before.columns].equals(before)
