"""Rolling back from the console, and what the lab says before a change is saved."""

from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster_tests.console.servers import CONSOLE, ok
from supportgate_dagster_tests.homes import BRAND, MAIL, set_key
from supportgate_dagster_tests.release.releases import publish_copy


def test_a_rollback_goes_where_the_page_said_once_and_never_starts_sending_without_a_go(client, home):
    set_key(home, BRAND, "thresholds.toml", "policy.auto_send", "always")
    for id_, auto_send in (("unproven", "always"), ("between", False), ("newest", False)):
        publish_copy(home, id_, auto_send=auto_send)
    earlier = ok(client.get(f"{CONSOLE}/releases"))["earlier"]
    assert [(each["id"], each["needs_no_go"]) for each in earlier[:2]] == [
        ("between", False),
        ("unproven", True),
    ]

    move = {"by": "Ada", "to": "unproven"}
    live = ok(client.post(f"{CONSOLE}/releases/rollback", json=move))
    assert (live["release"], live["paused"], live["sends"]) == ("unproven", True, False)
    for path in ("rollback", "unpin"):  # a second click, and a page that is out of date
        assert client.post(f"{CONSOLE}/releases/{path}", json=move).status_code == 409
    assert Releases(home, BRAND).listing().pinned == "unproven"

    assert (
        ok(client.post(f"{CONSOLE}/releases/unpin", json={"by": "Bo", "to": "newest"}))["release"] == "newest"
    )
    changes = ok(client.get(f"{CONSOLE}/releases/changes"))["changes"]
    assert [(each["action"], each["by"]) for each in changes] == [
        ("unpin", "Bo"),
        ("rollback", "Ada"),
        ("pause", "Ada"),
    ]


def test_the_lab_warns_of_a_regression_and_of_settings_that_send_nothing(shared):
    def preview(**changes):
        return ok(shared.post(f"{lab}/preview", json={"policy": saved | changes}))

    lab = f"/console/brands/{MAIL}/lab"
    saved = ok(shared.get(lab))["policy"]
    assert (preview()["gates"], preview()["sending"]) == ([], "no_go_yet")
    loose = preview(max_risk=1.0, min_fit=0.0, min_similarity=0.0)
    assert "`no_regression` would fail" in " ".join(loose["gates"])
    assert loose["sending"] == "failed_gate"
    assert [preview(auto_send=mode)["sending"] for mode in (False, "always")] == ["shadow_mode", "sent"]
