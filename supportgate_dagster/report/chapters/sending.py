"""What would be sent, what people made of it, and where sending is earned."""

from supportgate_dagster.report.brief import example_replies
from supportgate_dagster.report.chapters.blocks import Block, Chapter, Table
from supportgate_dagster.report.findings import Findings

MOST_ROWS = 50


def sending(found: Findings) -> Chapter:
    blocks: list[Block] = [
        Table("A few replies that would be sent", ["Message", "Reply", "Review"], example_replies(found)),
        _turned_down(found),
        _scopes(found),
    ]
    lead = "The verdict rests on random messages that would be sent, and on what people say of their replies."
    return Chapter("sending", "Sending", "What would customers read?", lead, blocks)


def _turned_down(found: Findings) -> Table:
    messages = found.table("reviews", "messages")
    bad = messages[messages.sent & ~messages.ok.fillna(True)].head(MOST_ROWS)
    rows = bad[["text", "reply", "reason", "system"]].fillna("").to_numpy().tolist()
    return Table("Replies that were turned down", ["Message", "Reply", "Reason", "System"], rows)


def _scopes(found: Findings) -> Table:
    rows = [
        [
            *(scope.scope, scope.system, "yes" if scope.earned else "no"),
            *(f"{count:,}" for count in (scope.sent, scope.checked, scope.bad)),
            f"{scope.bound:.1%}",
        ]
        for scope in found.table("verdict", "scopes").itertuples()
    ]
    header = ["Scope", "System", "Earned", "Would send", "Checked", "Bad", "At most"]
    caption = (
        f"A scope is earned once its share of bad messages is shown to be within {found.unsafe_limit:.1%}."
    )
    return Table("Where sending is earned", header, rows, caption, folded=True)
