from supportgate_dagster_tests.console.servers import CONSOLE, ok
from supportgate_dagster_tests.homes import BRAND


def save(client, **body):
    return client.post(f"{CONSOLE}/intents", json={"version": version(client, body.get("was")), **body})


def version(client, name):
    intents = ok(client.get(f"{CONSOLE}/intents"))["intents"]
    return next((intent["version"] for intent in intents if intent["name"] == name), None)


def test_clusters_merge_into_an_intent_and_the_rest_of_the_file_stays(home, client):
    path = home.brand_folder(BRAND) / "intents.toml"
    before = path.read_text(encoding="utf-8")
    ok(save(client, name="gifts", description="Gifts.", keywords=["gift"], clusters=[0, 2]))
    ok(save(client, name="presents", was="gifts", description="Gifts.", sensitive=True, clusters=[1]))
    assert path.read_text(encoding="utf-8").startswith(before)
    intent = home.brand(BRAND).intents["presents"]
    assert (intent.description, intent.sensitive, intent.keywords) == ("Gifts.", True, ())
    clusters = ok(client.get(f"{CONSOLE}/intents"))["clusters"]
    assert [cluster["cluster"] for cluster in clusters if cluster["intents"] == ["presents"]] == [0, 1, 2]
    ok(
        client.post(
            f"{CONSOLE}/intents/remove", json={"name": "presents", "version": version(client, "presents")}
        )
    )
    assert path.read_text(encoding="utf-8").strip() == before.strip()


def test_any_text_is_saved_as_it_was_typed(home, client):
    name, text = 'a.b] "c" # d', '"""\\ \x1b\x00\x7f\n[other]\r\n😀'
    ok(save(client, name=name, description=text, examples=[text]))
    assert home.brand(BRAND).intents[name].examples == (text,)


def test_the_first_intent_of_a_brand_with_labels_brings_the_labels_intents_along(home, client):
    (home.brand_folder(BRAND) / "intents.toml").unlink()
    used = set(home.brand(BRAND).labels.intent)
    ok(save(client, name="gifts"))
    assert home.brand(BRAND).intents.keys() == used | {"gifts"}


def test_a_change_that_would_overwrite_an_intent_or_orphan_labels_is_refused(home, client):
    path = home.brand_folder(BRAND) / "intents.toml"
    before = path.read_bytes()
    for route, body in (
        ("intents", {"name": "billing"}),
        ("intents", {"name": "Billing"}),
        ("intents", {"name": "billing", "was": "billing", "version": "of an earlier page"}),
        ("intents", {"name": "payments", "was": "billing"}),
        ("intents", {"name": "gone", "was": "gone"}),
        ("intents/remove", {"name": "billing", "version": version(client, "billing")}),
    ):
        assert client.post(f"{CONSOLE}/{route}", json=body).status_code in (409, 422), body
    assert path.read_bytes() == before


def test_a_retry_changes_nothing_and_a_name_has_one_spelling(home, client):
    for _ in range(2):
        ok(save(client, name="app crash", description="It closes."))
    assert save(client, name="App_crash", description="It closes.").status_code == 409
    assert [name for name in home.brand(BRAND).intents if "crash" in name] == ["app crash"]
