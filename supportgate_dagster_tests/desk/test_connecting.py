"""Connecting a desk in the console, whose server then runs it. No secret is in the environment."""

import logging
import subprocess
from types import SimpleNamespace

import pytest

from supportgate_dagster.home.brand import Home
from supportgate_dagster.live.desk import connector, hosting
from supportgate_dagster.live.desk.handling import Proposal
from supportgate_dagster.live.desk.kinds import SENDS, settings_of
from supportgate_dagster.live.desk.pulling import pull
from supportgate_dagster.live.release.registry import Entry, ReleaseList, Releases
from supportgate_dagster_tests.console.servers import client_of, ok
from supportgate_dagster_tests.desk.fake_desks import FakeChatwoot
from supportgate_dagster_tests.desk.mail_system import eventually

KETTLE = "/console/brands/kettle"
DRAFT = "Use white vinegar."


@pytest.fixture
def bare(tmp_path):
    (tmp_path / "brands" / "kettle").mkdir(parents=True)
    (tmp_path / "brands" / "kettle" / "brand.toml").write_text("# Ours.\n")
    return Home(tmp_path)


@pytest.fixture
def login(desk, monkeypatch):
    monkeypatch.delenv("SUPPORTGATE_DESK_SECRET")
    return desk.settings | {"secret": desk.secret, "by": "Ada"}


@pytest.fixture
def chatwoot():
    opened = FakeChatwoot()
    yield opened.settings | {"secret": opened.secret, "by": "Ada"}
    opened.close()


def test_a_desk_is_connected_drafts_and_sends_only_when_switched_on_and_earned(
    bare, desk, login, monkeypatch, caplog
):
    agent = SimpleNamespace(earned=True)
    monkeypatch.setattr(
        connector, "Proposer", lambda *_: lambda _: Proposal(DRAFT, release="r1", earned=agent.earned)
    )
    monkeypatch.setattr(hosting, "LOOK_SECONDS", 0.02)
    listing = ReleaseList(releases=[Entry(id="r1", released_at="2030-01-01T00:00Z", index=None, digests={})])
    monkeypatch.setattr(Releases, "listing", lambda _: listing)
    caplog.set_level(logging.DEBUG, "supportgate")
    file = bare.brand_folder("kettle") / "brand.toml"

    def is_sent():
        thread = desk.customer_writes("How do I descale it?")
        eventually(lambda: desk.notes(thread) or desk.replies(thread), 20)
        return desk.replies(thread) == [DRAFT]

    def switch(on):
        start = len(caplog.text)
        ok(client.post(f"{KETTLE}/desk/sending", json={"on": on, "by": "Bo"}))
        eventually(lambda: SENDS[on and "earned"] in caplog.text[start:], 20)  # the desk has taken it up

    with client_of(bare) as client:
        refused = client.post(f"{KETTLE}/desk/connect", json=login | {"secret": "not-the-one"})
        assert refused.status_code == 422
        assert "refused the login" in refused.json()["detail"]
        assert (file.read_text(), (bare.root / "secrets").exists()) == ("# Ours.\n", False)

        answers = [client.post(f"{KETTLE}/desk/connect", json=login)]
        file.write_text(file.read_text() + "poll_seconds = 0.05\n")
        assert not is_sent()
        switch(on=True)
        assert is_sent()
        agent.earned = False
        assert not is_sent()
        agent.earned = True
        switch(on=False)
        assert not is_sent()
        answers += [client.get(f"{KETTLE}/{path}") for path in ("desk", "releases/changes")]

    changes = [(each["action"], each["by"]) for each in ok(answers[-1])["changes"]]
    assert changes == [("sending_off", "Bo"), ("sending_on", "Bo"), ("connect", "Ada")]
    assert pull(bare.brand("kettle")) == 4  # as a run does, in any process
    assert file.read_text().startswith("# Ours.\n")
    shown = [caplog.text, repr(settings_of(bare.brand("kettle"))), *(each.text for each in answers)]
    assert desk.secret not in "".join(shown)
    files = [path for path in bare.root.rglob("*") if path.is_file()]
    assert [path.parent.name for path in files if desk.secret.encode() in path.read_bytes()] == ["secrets"]


def test_the_secret_is_private_hidden_from_git_and_deleted_with_the_connection(bare, chatwoot):
    client, stored = client_of(bare), bare.root / "secrets" / "kettle.json"
    login = {key: value for key, value in chatwoot.items() if key != "by"}
    assert ok(client.post(f"{KETTLE}/desk/test", json=login)) == {"found": "Chatwoot, with 0 conversations"}
    assert not stored.exists()
    ok(client.post(f"{KETTLE}/desk/connect", json=chatwoot))
    assert [path.stat().st_mode & 0o077 for path in (stored, stored.parent)] == [0, 0]
    subprocess.run(["git", "init", "-q"], cwd=bare.root, check=True)
    untracked = subprocess.check_output(["git", "status", "--short", "-uall"], cwd=bare.root, text=True)
    assert "brand.toml" in untracked
    assert "secrets" not in untracked
    ok(client.post(f"{KETTLE}/desk/disconnect", json={"by": "Ada"}))
    assert (stored.exists(), bare.brand("kettle").settings.desk) == (False, None)


def test_a_new_login_keeps_the_settings_and_another_desk_starts_with_drafts(bare, chatwoot):
    client, file = client_of(bare), bare.brand_folder("kettle") / "brand.toml"
    ok(client.post(f"{KETTLE}/desk/connect", json=chatwoot))
    file.write_text(file.read_text() + "max_replies_a_day = 1\n")
    ok(client.post(f"{KETTLE}/desk/sending", json={"on": True, "by": "Ada"}))
    for change, auto_send in (({}, "earned"), ({"inbox": 3}, False)):
        ok(client.post(f"{KETTLE}/desk/connect", json=chatwoot | change))
        desk = bare.brand("kettle").settings.desk
        assert (desk.auto_send, desk.max_replies_a_day) == (auto_send, 1)


def test_a_stored_secret_is_not_given_to_another_address(bare, chatwoot):
    ok(client_of(bare).post(f"{KETTLE}/desk/connect", json=chatwoot))
    assert hosting.is_hosted(bare.brand("kettle"))
    file = bare.brand_folder("kettle") / "brand.toml"
    file.write_text(file.read_text().replace(chatwoot["url"], chatwoot["url"] + "/other"))
    assert not hosting.is_hosted(bare.brand("kettle"))
    assert settings_of(bare.brand("kettle")) == bare.brand("kettle").settings.desk


def test_switching_on_ends_shadow_mode_and_still_asks_for_a_go(bare, chatwoot):
    (bare.brand_folder("kettle") / "thresholds.toml").write_text("[policy]\nauto_send = false\n")
    client = client_of(bare)
    ok(client.post(f"{KETTLE}/desk/connect", json=chatwoot))
    ok(client.post(f"{KETTLE}/desk/sending", json={"on": True, "by": "Ada"}))
    brand = bare.brand("kettle")
    assert (brand.thresholds.policy.auto_send, brand.settings.desk.auto_send) == ("earned", "earned")


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"account": None}, "also needs the account number"),
        ({"url": "no address"}, "write the address of the desk as"),
        ({"secret": "two\nlines"}, "Paste the password or token again"),
    ],
)
def test_a_slip_in_the_form_is_named_in_its_words(bare, chatwoot, change, error):
    refused = client_of(bare).post(f"{KETTLE}/desk/connect", json=chatwoot | change)
    assert (refused.status_code, error in refused.json()["detail"]) == (422, True), refused.text


def test_a_reviewer_may_look_and_pause_but_change_nothing_else(bare):
    client = client_of(bare, tokens={"admin": "a" * 16, "label": "l" * 16})
    client.headers["Authorization"] = f"Bearer {'l' * 16}"
    for path in ("test", "connect", "disconnect", "sending", "../releases/rollback", "../releases/unpin"):
        assert client.post(f"{KETTLE}/desk/{path}", json={}).status_code == 403, path
    assert ok(client.get(f"{KETTLE}/releases"))["live"] is None
    assert ok(client.post("/api/brands/kettle/pause"))["paused"]
