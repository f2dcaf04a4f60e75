"""A build repeats no remembered work, and nothing else shows that it was remembered."""

import gzip
from types import SimpleNamespace

import pytest
from upath import UPath

from supportgate_dagster.models import memo
from supportgate_dagster.models.memo import clock, remembered, remembering
from supportgate_dagster.models.usage import note, noting
from supportgate_dagster.storage.build import Build

READ = []


@remembered(lambda text: text)
def words(text):
    READ.append(text)
    note("encoder", [text.encode().ljust(8)[:8]])
    return text.split()


@pytest.fixture
def path(tmp_path):
    return Build(UPath(tmp_path)).memo_path("predictions")


def build(path, *texts, scope="code 1"):
    """The texts that had to be read."""
    READ.clear()
    with remembering(path, scope):
        assert [words(text) for text in texts] == [text.split() for text in texts]
    return list(READ)


def test_a_build_reads_only_the_new_texts(path):
    assert build(path, "a b", "c", "a b") == ["a b", "c"]
    assert build(path, "a b", "c", "d") == ["d"]


def test_other_code_or_another_encoder_reads_all_again(path):
    build(path, "a")
    assert build(path, "a", scope="code 2") == ["a"]


def test_nothing_is_remembered_outside_a_build_or_without_a_scope(path):
    build(path, "a")
    words("a")
    assert READ == ["a", "a"]
    assert build(path, "a", "a", scope=None) == ["a", "a"]
    assert not path.exists()


def test_two_functions_do_not_share_a_key(path):
    length = remembered(lambda text: text)(len)
    with remembering(path, "code 1"):
        assert (words("a b"), length("a b")) == (["a", "b"], 3)


def test_a_text_leaves_the_memo_when_it_leaves_the_asset(path, tmp_path):
    build(path, "quillon", "kept")
    assert b"quillon" in gzip.decompress(path.read_bytes())
    build(path, "kept")
    assert b"quillon" not in gzip.decompress(path.read_bytes())
    Build(UPath(tmp_path)).discard("predictions")
    assert not path.exists()


def test_a_damaged_memo_changes_no_result(path):
    build(path, "a b")
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at])
        assert build(path, "a b") == ["a b"]
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        build(path, "a b")


def test_a_caller_cannot_change_what_is_remembered(path):
    with remembering(path, "code 1"):
        words("a").append("b")
        assert words("a") == ["a"]


def test_the_vectors_behind_a_remembered_result_stay_in_use(path):
    build(path, "12345678", "dropped")
    with noting() as used:
        assert build(path, "12345678") == []
    assert used == {"encoder": {b"12345678"}}


def test_a_latency_includes_the_time_that_was_saved_but_not_the_loading_of_a_model(path, monkeypatch):
    ticks = iter([0, 900, 0, 1, 0, 3, 0, 1, 0, 1])  # each call's start and end
    monkeypatch.setattr(memo, "time", SimpleNamespace(perf_counter=lambda: next(ticks, 0)))
    build(path, "first", "a", "long", "b", "c")

    def latency(text):
        started = clock()
        words(text)
        return clock() - started

    with remembering(path, "code 1"):
        assert [latency(text) for text in ("a", "long", "first")] == [1, 3, memo.MOST_OVER_MEDIAN]
