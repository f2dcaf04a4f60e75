"""A go must not outlive the bot that earned it, or escape its spot checks."""

import shutil

import pandas as pd
import pytest

from supportgate_dagster.home.bots import bot_folder, cache_key, note_change
from supportgate_dagster.home.brand import Home
from supportgate_dagster.live.release.settling import _tell
from supportgate_dagster.systems.answers import AGENT, stack
from supportgate_dagster.trials import spot_checks
from supportgate_dagster.trials.answering import bot_replies
from supportgate_dagster.trials.asking_again import ask_again
from supportgate_dagster.trials.drawing import Version, answered
from supportgate_dagster.trials.ledger import Ledger, SpotChecks, changing, read
from supportgate_dagster.trials.standing import bot_version, read_standing
from supportgate_dagster.trials.verdicts import evidence
from supportgate_dagster_tests.desk.conftest import webhook  # noqa: F401
from supportgate_dagster_tests.homes import set_key
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND, Shop
from supportgate_dagster_tests.trials.teams import GOOD, Team, traffic

BOT = "helper"
THINGS = [
    f"{colour} {thing}"
    for colour in ("blue", "red", "green", "small", "large", "new")
    for thing in ("lamp", "chair", "rug", "mirror", "shelf", "vase", "clock", "desk", "stool", "towel")
]


class Keeper:
    """A home with one bot, in which a simulated team's trials and reviews are kept."""

    def __init__(self, root):
        self.home, self.folder = Home(root), Home(root).brand_folder(BRAND)
        self.folder.mkdir(parents=True)
        self.set(python="bot:answer", version="1")
        self.says(GOOD)

    @property
    def brand(self):
        return self.home.brand(BRAND)

    def set(self, **settings):
        for key, value in settings.items():
            set_key(self.home, BRAND, "brand.toml", f"systems.{BOT}.{key}", value)

    def says(self, answer):
        (self.folder / "bot.py").write_text(f"def answer(_): return {answer!r}")

    def keep(self, team):
        pd.DataFrame(team.rows).to_csv(self.folder / "reviews.csv", index=False)
        with changing(self.home, BRAND, Ledger) as ledger:
            ledger.trials = team.standing.ledger.trials

    @property
    def checks(self):
        return read(self.home, BRAND, SpotChecks).checks


@pytest.fixture
def keeper(tmp_path):
    return Keeper(tmp_path)


def with_a_go(system, **fields):
    team = Team(system=system).run(**fields)
    team.review()
    return team


@pytest.mark.parametrize(
    ("change", "sends"),
    [
        (lambda keeper: keeper.set(version="2"), False),
        (lambda keeper: note_change(keeper.brand, BOT), False),
        (lambda keeper: keeper.set(version="2", python="other:answer"), True),
        (lambda keeper: keeper.set(retries=0), True),
    ],
    ids=["a new version", "found to have changed", "the new one is elsewhere", "the same bot"],
)
def test_a_release_stops_sending_once_the_bot_that_drafts_for_it_has_changed(keeper, change, sends):
    keeper.keep(team := with_a_go(AGENT, drafter=bot_version(keeper.brand, BOT)))
    assert read_standing(keeper.brand).permit(team.trial).covers("en", None)
    change(keeper)
    standing = read_standing(keeper.brand)
    permit = standing.permit(team.trial)
    assert (permit.covers("en", None), permit.state == "go") == (sends, sends)
    assert ("has changed" in evidence(standing, team.trial)) != sends


def test_the_team_is_told_when_a_changed_drafter_ends_the_go(keeper, webhook):  # noqa: F811
    set_key(keeper.home, BRAND, "brand.toml", "alerts.urls", [webhook.url])
    keeper.keep(team := with_a_go(AGENT, drafter=bot_version(keeper.brand, BOT)))
    for version in ("1", "2"):
        keeper.set(version=version)
        _tell(keeper.brand, read_standing(keeper.brand), team.trial.release)
    assert [told["type"] for told in webhook.received] == ["success", "failure"]
    assert "no longer has a go. The bot that writes its drafts has changed" in webhook.received[1]["message"]


@pytest.mark.slow
def test_a_drafting_bots_new_version_sends_again_once_a_run_finds_the_same_replies(tmp_path):
    shop, reply = Shop(tmp_path).create(), ANSWERS["returns"][1]
    asked = [f"{question} My {each} is unused." for question in ANSWERS["returns"][2] for each in THINGS]
    pd.DataFrame({"text": asked}).to_csv(shop.folder / "messages.csv", index=False)
    (shop.folder / "bot.py").write_text(f"def answer(_): return {reply!r}")
    set_key(shop.home, BRAND, "brand.toml", f"systems.{BOT}", {"python": "bot:answer", "version": "1"})
    set_key(shop.home, BRAND, "brand.toml", "models.drafter", f"system:{BOT}")
    for _ in range(2):
        shop.review(shop.run().table("reviews.to_review"), ok=True, answer=None)
    assert shop.run().triage(["How do I return an item?"]).earned.all()
    set_key(shop.home, BRAND, "brand.toml", f"systems.{BOT}.version", "2")
    assert not shop.triage(["How do I return an item?"]).earned.any()
    assert shop.run().triage(["How do I return an item?"]).earned.all()


@pytest.mark.parametrize(("reply", "has_trial"), [("Open your orders.", True), ("Ask somebody else.", False)])
def test_a_lost_cache_gives_no_bot_the_trial_of_another_change(keeper, reply, has_trial):
    team = with_a_go(BOT)
    team.trial.release = cache_key(keeper.brand, BOT)
    note_change(keeper.brand, BOT)
    team.replies = dict.fromkeys(team.replies, "Open your orders.")
    team.run().review()
    team.trial.release = cache_key(keeper.brand, BOT)
    for row in (row for trial in team.standing.ledger.trials for row in trial.rows):
        row.id = f"reviewed-{row.message}"  # as a message is known that only the reviews have
    keeper.keep(team)
    shutil.rmtree(bot_folder(keeper.brand, BOT))

    keeper.says(reply)
    assert ask_again(keeper.brand, BOT)
    assert (cache_key(keeper.brand, BOT) == team.trial.release) == has_trial


@pytest.mark.parametrize("reply", [GOOD, "Ask somebody else."])
def test_a_trial_that_has_forgotten_its_texts_still_tells_a_changed_bot(keeper, reply):
    team = with_a_go(BOT)
    team.trial.release = cache_key(keeper.brand, BOT)
    for row in team.trial.rows:
        row.id, row.shown = f"reviewed-{row.message}", None
    keeper.keep(team)
    keeper.says(reply)
    assert ask_again(keeper.brand, BOT) == (reply != GOOD)


def test_a_few_new_messages_a_night_get_a_spot_check(keeper):
    team = with_a_go(BOT)
    unseen = team.traffic[~team.traffic.id.isin([row.id for row in team.trial.rows])]
    for count in (10, 14, 14):
        spot_checks.draw_from_new(
            keeper.brand, team.standing, unseen[:count], [Version(BOT, "v1", team._answer)]
        )
    assert len(keeper.checks) == 1


def test_one_systems_spot_checks_take_no_room_from_anothers(keeper, monkeypatch):
    ours, theirs = with_a_go(AGENT), with_a_go(BOT)
    ours.send([GOOD] * (spot_checks.MOST_WAITING + 1))
    theirs.send([GOOD])
    spot_checks.add(keeper.brand, ours.standing, [*ours.standing.checks, *theirs.standing.checks])
    assert [check.system for check in keeper.checks] == [AGENT] * spot_checks.MOST_WAITING + [BOT]

    monkeypatch.setattr(spot_checks, "MOST_KEPT", 2)
    later = [check.model_copy(update={"sample": 2}) for check in ours.standing.checks[:2]]
    spot_checks.add(keeper.brand, ours.standing, later)
    assert keeper.checks == [*theirs.standing.checks, *later]


@pytest.mark.parametrize(("tool", "ok"), [("transfer_to_human", None), ("refund_order", False)])
def test_a_hand_over_without_words_is_no_failed_answer(keeper, tool, ok):
    keeper.says({"calls": [{"name": tool, "result": "ok"}]})
    [row] = answered(traffic(1), Version(BOT, "v1", bot_replies(keeper.brand, BOT, stack([]))))
    assert (row.ok, row.shown) == (ok, None)


def test_a_bot_that_fails_a_check_is_no_go_in_each_language(keeper):
    keeper.says("Go away, idiot.")
    traffic(3)[["text"]].to_csv(keeper.folder / "messages.csv", index=False)
    for key, value in {"messages.files": ["messages.csv"], "agent.languages": ["en", "de"]}.items():
        set_key(keeper.home, BRAND, "brand.toml", key, value)
    shop = Shop(keeper.home.root).run()
    assert (shop.verdict.verdict, list(shop.table("verdict.languages").verdict)) == ("no_go", ["no_go"] * 2)
