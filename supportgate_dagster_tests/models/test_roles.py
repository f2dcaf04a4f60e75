import pytest
from pydantic import ValidationError

from supportgate_dagster.core.settings.brand import ModelSettings
from supportgate_dagster.models.roles import Models


@pytest.mark.parametrize("judge", ["ollama:llama3", "ollama:Llama3:latest", "openai:llama3"])
def test_the_judge_must_differ_from_the_drafter(judge):
    with pytest.raises(ValidationError, match="the same model"):
        ModelSettings(drafter="ollama:llama3", judge=judge)


@pytest.mark.parametrize(
    ("drafter", "judge", "related"),
    [
        ("ollama:qwen2.5:7b", "openai:Qwen/Qwen3-32B", True),
        ("ollama:smollm2-local:135m", "ollama:smollm2-local:360m", True),
        ("openai:gpt-4o", "openai:o3-mini", True),
        ("ollama:deepseek-r1-distill-llama", "openai:meta-llama/Llama-3.1-8B", True),
        ("ollama:qwen2.5:7b", "ollama:llama3.1:8b", False),
        ("embedded", "anthropic:claude-haiku-4-5", False),
        ("embedded", "embedded", False),
    ],
)
def test_a_shared_family_gets_a_warning(drafter, judge, related):
    assert bool(Models(ModelSettings(drafter=drafter, judge=judge), None).warnings()) == related


def test_a_probe_really_calls_each_model_once_and_names_the_missing(server, cache):
    roles = {"classifier": "ollama:writer", "drafter": "ollama:writer", "judge": "ollama:absent"}
    models = Models(server.settings(encoder="ollama:embedder", **roles), cache)
    for _ in range(2):
        errors = {role: error for role, _, error in models.probe()}
    assert "ollama pull absent" in errors.pop("judge")
    assert errors == {"encoder": None, "classifier": None, "drafter": None}
    assert [call.model for call in server.calls] == ["writer", "embedder"] * 2
