"""A brand whose drafter is a language model, from `add` to a release and an erasure."""

import json
import re

import pandas as pd
import pytest

from supportgate_dagster import Project
from supportgate_dagster.agent.built import terms_id
from supportgate_dagster.agent.cost import BYTES_PER_TOKEN
from supportgate_dagster.core.errors import GateError, InputError
from supportgate_dagster.live.release.bundle import SPEC, BundleSpec
from supportgate_dagster.live.release.registry import Releases
from supportgate_dagster_tests.conftest import invoke
from supportgate_dagster_tests.homes import run, set_key, unfresh
from supportgate_dagster_tests.models.tiny_brand import NAME, tiny_home
from supportgate_dagster_tests.trials.shop import ANSWERS, BRAND, MESSAGES, Shop, fresh

BETTER = "That is no trouble. Choose Start a return, and send back the unused item."


@pytest.fixture
def shop(tmp_path, server, monkeypatch):
    def first_answer(call):
        if "answers_used" not in call.system:
            return {"topic": "billing", "needs_person": False}
        listed = json.loads(call.user.splitlines()[0].removeprefix("Approved answers: "))
        return {"reply": listed[0]["text"], "answers_used": [1]}

    server.answer = first_answer
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    answers, messages = tmp_path / "answers.csv", tmp_path / "messages.csv"
    rows = [(id_, title, text) for id_, (title, text, _) in ANSWERS.items()]
    pd.DataFrame(rows, columns=["id", "title", "text"]).to_csv(answers, index=False)
    pd.DataFrame({"text": list(MESSAGES)[::12]}).to_csv(messages, index=False)
    flags = ["--answers", answers, "--messages", messages, "--model", "ollama:writer"]
    result = invoke("add", BRAND, *flags, "--home", tmp_path / "home")
    assert result.exit_code == 0 and "instructions.md" in result.stdout, result.output
    return Shop(tmp_path / "home")


@pytest.mark.slow
def test_add_sets_the_drafter_up_and_check_says_what_it_costs(shop, server):
    brand = shop.home.brand(BRAND)
    assert (brand.settings.models.drafter, brand.settings.models.context_tokens) == ("ollama:writer", 8192)
    assert brand.instructions.startswith("Write as") and "<!--" not in brand.instructions

    def check():
        result = invoke("check", BRAND, "--home", shop.home.root)
        assert result.exit_code == 0, result.output
        counts = re.search(r"about ([\d,]+) tokens in, ([\d,]+) out", result.stdout).groups()
        return result.stdout, *(int(each.replace(",", "")) for each in counts)

    said, before, _ = check()
    assert "$" not in said and len(server.calls) == 1
    (shop.folder / "instructions.md").write_text(f"{brand.instructions}\n{'Be kind.' * 500}", "utf-8-sig")
    set_key(shop.home, BRAND, "brand.toml", "models.prices", {"ollama:writer": {"input": 2, "output": 10}})
    said, read, written = check()
    assert read - before == pytest.approx(1000 * 4000 / BYTES_PER_TOKEN, abs=2000)
    dollars = float(re.search(r"out, or \$([\d.]+)", said)[1])
    assert dollars == pytest.approx((2 * read + 10 * written) / 1e6, abs=0.01)

    set_key(shop.home, BRAND, "brand.toml", "models.context_tokens", 2048)
    assert "little room" in invoke("check", BRAND, "--home", shop.home.root).stderr


@pytest.mark.slow
def test_a_drafter_of_past_replies_has_the_instructions_a_cost_and_a_chance_to_mend(tmp_path, server):
    home = tiny_home(tmp_path, server.addresses | {"drafter": "openai:writer"})
    (home.brand_folder(NAME) / "instructions.md").write_text("Our address is care@tiny.example.")
    assert 'prices."openai:writer"' in invoke("check", NAME, "--home", home.root).stdout

    mended, promise = "Please write to care@tiny.example.", "We will refund you $50 today."
    server.answer = lambda call: {"reply": mended if promise in call.user else promise, "examples_used": [1]}
    run(home)
    answer = Project(home).triage(NAME, "Where is my parcel?", candidate=True)
    assert answer["draft"] == mended and "unsupported_claim" not in answer["fired"]
    assert "care@tiny.example" in server.calls[-1].system
    assert "tokens in" in invoke("check", NAME, "--home", home.root).stdout


@pytest.mark.parametrize("model", ["gpt-5", "embedded", "openai:", ""])
def test_a_model_without_its_provider_is_refused(tmp_path, model):
    with pytest.raises(InputError, match="openai:MODEL"):
        Project(tmp_path).add(BRAND, model=model)
    assert not (tmp_path / "brands" / BRAND).exists()


@pytest.mark.slow
def test_instructions_and_examples_are_frozen_in_a_release_and_an_erasure_reaches_them(shop, server):
    def prompt():
        shop.project.triage(BRAND, "Hello. How do I return an item?")
        return server.calls[-1].system + server.calls[-1].user

    text = "I want to return an item, so how do I do it? Write to ines@example.com."
    review = {"text": text, "reply": "No.", "ok": "no", "better_reply": BETTER, "purpose": "teach"}
    pd.DataFrame([review]).to_csv(shop.folder / "reviews.csv", index=False)
    (shop.folder / "instructions.md").write_text("We are Brewbox.")
    shop.run()
    assert "We are Brewbox." in prompt() and BETTER in prompt() and "ines" not in prompt()

    terms = terms_id(brand := shop.home.brand(BRAND), brand.build)
    (shop.folder / "instructions.md").write_text("<!-- A note -->\r\nWe are Brewbox.\r\n")
    assert not unfresh(shop.home, BRAND)
    (shop.folder / "instructions.md").write_text("We are Kettleworks.")
    assert unfresh(shop.home, BRAND)["lessons"] == "instructions.md changed"
    assert terms_id(shop.home.brand(BRAND), brand.build) != terms
    assert "Brewbox" in prompt() and "Kettleworks" not in prompt()

    older = json.loads((Releases(shop.home, BRAND).current().folder / SPEC).read_bytes())
    del older["instructions"], older["models"]["prompt_tokens"], older["models"]["concurrency"]
    assert BundleSpec.model_validate(older).instructions == ""

    assert shop.project.erase(BRAND, email="ines@example.com", yes=True).removed["releases"] == 1
    assert BETTER not in prompt() and "Brewbox" in prompt()


@pytest.mark.slow
def test_a_labelled_message_is_shown_no_example_from_its_own_fold(shop, server):
    texts = fresh("returns")
    pd.DataFrame({"text": texts, "answer": "returns"}).to_csv(shop.folder / "golden.csv", index=False)
    replies = {text: f"{BETTER[:-1]}{', please' * count}." for count, text in enumerate(texts)}
    reviews = pd.DataFrame({"text": texts, "reply": list(replies.values()), "ok": "yes", "purpose": "teach"})
    reviews.to_csv(shop.folder / "reviews.csv", index=False)
    with pytest.raises(GateError, match="min_scored_rows"):
        shop.run()
    golden = shop.table("golden_set")
    folds = dict(zip(golden.text, golden.fold, strict=True))
    seen = [
        (text, other)
        for call in server.calls
        for text in texts
        if call.user.endswith(json.dumps(text))
        for other in texts
        if json.dumps(replies[other]) in call.user
    ]
    assert seen and len(set(folds.values())) < len(texts)
    assert all(folds[text] != folds[other] for text, other in seen)
