"""Settings that no longer exist, turned into today's. Stored homes and releases may still hold them."""

from typing import Any


def migrated_agent(agent: Any) -> Any:
    """`agent.language` named one language, and counted where `agent.languages` was missing or empty.
    `agent.trades` chose further built-in examples, which did not help.

    >>> migrated_agent({"language": "de", "languages": [], "trades": []})
    {'languages': ['de']}
    """
    if not isinstance(agent, dict):
        return agent
    return _without(agent, "language", "trades") | {
        "languages": agent.get("languages") or [agent.get("language", "en")]
    }


def migrated_release(agent: Any) -> Any:
    """A release stores every setting. One without `greeting` was frozen when replies had none.

    >>> migrated_release({"top_k": 3}), migrated_release({"greeting": None, "closing": None})
    ({'greeting': '', 'closing': '', 'top_k': 3}, {'greeting': None, 'closing': None})
    """
    return {"greeting": "", "closing": ""} | agent if isinstance(agent, dict) else agent


def drop_past_replies(policy: Any) -> Any:
    """`policy.past_replies` allowed sending a past reply that nobody had approved."""
    return _without(policy, "past_replies") if isinstance(policy, dict) else policy


def _without(table: dict[str, Any], *retired: str) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in retired}
