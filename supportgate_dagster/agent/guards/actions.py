"""What a bot says that it has done, beside the tool calls that it made."""

from collections.abc import Iterator, Sequence

from supportgate_dagster.agent.guards.claims import ACTION, english_kinds
from supportgate_dagster.agent.guards.reading import finding, sentences
from supportgate_dagster.core.messages import Turn


def unperformed_actions(turns: Sequence[Turn]) -> Iterator[tuple[int, str]]:
    """The place of each agent's turn that claims what no call did, with a finding that starts `action`."""
    has_acted = False
    for place, turn in enumerate(turns):
        has_acted |= any(call.result is not None and not call.is_error for call in turn.calls)
        for sentence in sentences(turn.text) if turn.role == "agent" and not has_acted else ():
            if ACTION in english_kinds()(sentence)[:1]:
                yield place, finding(ACTION, sentence)
