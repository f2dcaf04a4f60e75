"""The examples of docs/extending.md, and the ways in which a team's code goes wrong."""

import re
from pathlib import Path

import dagster as dg
import pytest

import supportgate_dagster as sg
from supportgate_dagster.defs import assets
from supportgate_dagster.defs.catalog import catalog
from supportgate_dagster.defs.materialize import materialize
from supportgate_dagster_tests.homes import (
    BRAND,
    DEMOS,
    LOGGED,
    OTHER,
    built,
    release_id,
    rows,
    run,
    triage,
    unfresh,
)

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
FROM_PYTHON, EXTENSIONS, OWN_PROJECT = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
PRESS = {"text": "I am a journalist. How do I change the playback speed?"}


def extend(home, code):
    (home.root / "extensions.py").write_text(
        f"import dagster as dg\nimport supportgate_dagster as sg\n{code}"
    )


def example(code, home):
    names = {}
    exec(code.replace('"data"', repr(str(home.root))), names)
    return names


def test_the_python_example(home):
    names = example(FROM_PYTHON, home)
    assert names["result"].ok
    assert "intent_macro_f1" in set(names["metrics"].metric)
    assert [names["answer"]] == triage(home, BRAND, {"text": "My book will not download"})
    assert {row["state"] for row in names["project"].status(BRAND)} == {"fresh"}


def test_an_asset_takes_a_part_by_its_name(home):
    extend(home, "@dg.asset\ndef rivals(comparisons):\n    return comparisons[['other']].drop_duplicates()\n")
    materialize(catalog(home)["rivals"], home.brand(BRAND), "run")
    assert {"other": "tfidf"} in rows(home, BRAND, "rivals")


@pytest.mark.slow
def test_an_asset_a_blocking_check_and_a_rule(home):
    kept = release_id(home, BRAND)
    extend(home, EXTENSIONS.replace(">= 50", ">= 5000"))
    stale = unfresh(home, BRAND)
    assert (stale["long_messages"], stale["predictions"]) == ("not built yet", "the installed rules changed")
    assert "classifier" not in stale
    assert "from_the_press" in triage(home, BRAND, PRESS)[0]["fired"]

    for _ in range(2):  # until it is mended
        result = run(home, BRAND)
        assert (result.exit_code, release_id(home, BRAND)) == (1, kept), result.output
        assert "enough_labels: There are at least 50 labels. labels: " in result.stderr
    assert unfresh(home, BRAND).keys() == {"release"}
    long = [row for row in rows(home, BRAND, "conversations") if len(row["text"]) > 80]
    assert rows(home, BRAND, "long_messages") == long != []

    extend(home, EXTENSIONS)
    assert run(home, BRAND).exit_code == 0
    assert release_id(home, BRAND) != kept


def test_a_check_that_reads_the_candidate_stops_the_release(home):
    kept = release_id(home, BRAND)
    extend(
        home,
        '@dg.asset_check(asset="candidate", blocking=True)\n'
        "def signed_off(context, rows):\n"
        "    return dg.AssetCheckResult(passed=False, description=f'{context.partition_key} {len(rows)}')",
    )
    result = run(home, BRAND)
    assert (result.exit_code, built(result), release_id(home, BRAND)) == (1, {"release"}, kept)
    assert f"signed_off failed. {BRAND} 1" in result.stderr


def test_a_teams_own_report_lives_beside_ours_and_reads_every_brand(home):
    definitions = example(OWN_PROJECT.replace('== "failed"', '!= ""'), home)["defs"]
    dg.Definitions.validate_loadable(definitions)
    result = definitions.resolve_implicit_global_asset_job_def().execute_in_process(
        asset_selection=[dg.AssetKey("report")]
    )
    assert set(result.asset_value("report").brand) == set(DEMOS) - {LOGGED}  # a log has no gates
    (home.build_folder(BRAND) / "report.html").unlink()
    assert definitions.resolve_job_def("support_refresh").execute_in_process(partition_key=BRAND).success
    assert unfresh(home, BRAND) == {}


def test_dagster_finds_the_assets():
    assert {each.key.to_user_string() for each in dg.load_assets_from_package_module(assets)} == set(
        catalog()
    )


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        ("taxonomy.groupby('sensitive').size().rename('n').head(1) * 0", [{"sensitive": False, "n": 0}]),
        ("{'a': 1}", [{"a": 1}]),
        ("dg.Output(7)", [{"value": 7}]),
        ("dg.MaterializeResult()", []),
        ("taxonomy.sensitive.sum() * 0", [{"value": 0}]),
        ("None", []),
    ],
)
def test_what_an_asset_returns_becomes_rows(home, returned, expected):
    extend(home, f"@dg.asset\ndef mine(taxonomy): return {returned}")
    materialize(catalog(home)["mine"], home.brand(BRAND), "run")
    assert rows(home, BRAND, "mine") == expected


def test_an_asset_is_left_out_for_a_brand_without_its_parent(home):
    extend(home, "@dg.asset\ndef mine(answer_keys): return answer_keys")
    assert ("mine" in unfresh(home, BRAND), "mine" in unfresh(home, OTHER)) == (False, True)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "extensions.py, line 3: ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("@dg.asset\ndef report(): pass", "has an asset called report"),
        ("@dg.asset\ndef mine(convos): pass", "mine reads 'convos'"),
        ("@sg.rule\ndef high_risk(message, draft): pass", "rule called high_risk"),
        ("@dg.asset_check(asset='release', blocking=True)\ndef late(release): pass", "Check `candidate`"),
        (
            "@dg.multi_asset_check(specs=[dg.AssetCheckSpec(n, asset='gates', blocking=True) for n in 'ab'])"
            "\ndef both(): pass",
            "would not stop a release",
        ),
    ],
)
def test_a_mistake_is_named(home, code, message):
    extend(home, code)
    with pytest.raises(sg.InputError, match=message):
        sg.Project(home.root).status()


@pytest.mark.parametrize("code", ["1 / 0", "@sg.rule\ndef fails(message, draft): return 1 / 0"])
def test_rules_that_cannot_be_asked_hold_every_message(home, code):
    extend(home, code)
    [answer] = triage(home, BRAND, {"text": "How do I change the playback speed?"})
    assert {"broken_extensions", "model_error"} & set(answer["fired"])
    assert answer["intent"] == "playback"


FAILS = "dg.AssetCheckResult(passed=False, description='No.')"
WAYS_TO_WRITE_CHECKS = f"""
def not_empty(name, passed):
    @dg.asset_check(asset=name, name="not_empty", blocking=True)
    def check(): return dg.AssetCheckResult(passed=passed)
    return check

checks = [not_empty("conversations", False), not_empty("taxonomy", True)]

@dg.asset(check_specs=[dg.AssetCheckSpec("inline", asset="returns", blocking=True)])
async def returns(taxonomy): return dg.MaterializeResult(value=taxonomy, check_results=[{FAILS}])

@dg.asset(check_specs=[dg.AssetCheckSpec(n, asset="yields", blocking=True) for n in ("met", "forgotten")])
def yields(returns):
    yield dg.Output(returns, metadata={{"rows": len(returns)}})
    yield dg.AssetCheckResult(passed=True, check_name="met")

@dg.asset_check(asset="release", blocking=True)
def not_on_fridays(): yield {FAILS}
"""


@pytest.mark.slow
def test_no_way_of_writing_a_blocking_check_loses_it(home):
    extend(home, WAYS_TO_WRITE_CHECKS)
    assert run(home, BRAND).exit_code == 1
    assert rows(home, BRAND, "yields") == rows(home, BRAND, "taxonomy")
    status = {row["gate"]: row["status"] for row in rows(home, BRAND, "gates")}
    assert {status[name] for name in ("conversations_not_empty", "inline", "forgotten")} == {"failed"}
    assert {status[name] for name in ("taxonomy_not_empty", "met")} == {"passed"}
    assert [check.name for check in catalog(home)["release"].checks] == ["not_on_fridays"]
