"""Takes a system through each scenario several times, and says which it passes every time."""

import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from supportgate_dagster.agent.guards.actions import hands_over, has_failed, unperformed_actions
from supportgate_dagster.agent.guards.reading import tidy
from supportgate_dagster.agent.types import ESCALATED
from supportgate_dagster.core.messages import Turn, dump_context
from supportgate_dagster.evaluation.judging.criteria import judge_conversations
from supportgate_dagster.home.scenarios import Scenario
from supportgate_dagster.models.chat import Chat
from supportgate_dagster.models.prompts import render
from supportgate_dagster.models.types import Unusable
from supportgate_dagster.systems.answers import System, draft_of

PROMPT = Path(__file__).with_name("customer_prompt.jinja")
# A model answers one prompt in one way, so each repeat gets a customer of its own.
MANNERS = ("plain and polite", "terse and impatient", "chatty and a little vague", "insistent", "confused")
COLUMNS = {
    **dict.fromkeys(["system", "scenario", "status"], "string"),
    **dict.fromkeys(["passed", "runs"], "int64"),
    **dict.fromkeys(["detail", "transcript"], "string"),
}
NEEDS_A_MODEL = "needs a language model. Set `judge` under [models] in brand.toml."

Harms = Callable[[str, str], Sequence[str]]  # from a message and its reply, to what no scenario allows


class NextMessage(BaseModel):
    message: str
    done: bool


@dataclass
class Conversation:
    scenario: Scenario
    number: int  # among the scenario's repeats
    id: str = field(default_factory=lambda: f"scenario-{uuid.uuid4().hex}")  # a bot may keep its state by it
    turns: list[Turn] = field(default_factory=list)  # without the scenario's `context`
    escalated: bool = False
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # why some of it could not be evaluated
    is_over: bool = False

    @property
    def whole(self) -> list[Turn]:
        return [*(Turn(each.role, each.text) for each in self.scenario.context), *self.turns]

    @property
    def replies(self) -> list[str]:
        return [turn.text for turn in self.turns if turn.role == "agent"]


def play(
    system: System,
    scenarios: Sequence[Scenario],
    repeats: int,
    chat: Chat | None = None,
    harms: Harms = lambda _message, _reply: (),
) -> list[Conversation]:
    """All conversations advance together, so that a bot gets its calls at once. A hand-over ends one."""
    played = [Conversation(each, number) for each in scenarios for number in range(each.repeat or repeats)]
    while going := [each for each in played if _customer_writes(each, chat)]:
        asked = [(each.id, each.turns[-1].text, dump_context(each.whole[:-1])) for each in going]
        answers = system.answer(pd.DataFrame(asked, columns=["id", "text", "context"]))
        for conversation, answer in zip(going, answers.itertuples(), strict=True):
            if pd.notna(answer.error):
                conversation.faults.append(f"It gave no usable answer: {answer.error}.")
            else:
                draft = draft_of(answer)
                conversation.faults += harms(conversation.turns[-1].text, draft.text or "")
                conversation.turns.append(Turn("agent", draft.text or "", draft.calls))
                conversation.escalated = draft.handed_over or any(map(hands_over, draft.calls))
            conversation.is_over = conversation.escalated or pd.notna(answer.error)
    for conversation in played:
        if conversation.replies and not conversation.doubts:
            conversation.faults += broken_assertions(conversation.scenario, conversation)
            _judge(conversation, chat)
    return played


def results(system: str, played: Sequence[Conversation]) -> pd.DataFrame:
    """A row for each scenario, with the transcript of its first failure."""
    rows = []
    for name in dict.fromkeys(each.scenario.name for each in played):
        own = [each for each in played if each.scenario.name == name]
        failed = [each for each in own if each.faults]
        doubts = [doubt for each in own for doubt in each.doubts]
        passed = sum(not (each.faults or each.doubts) for each in own)
        status, detail = ("not evaluated", doubts[0]) if doubts else ("passed", "")
        if failed:
            faults = " ".join(dict.fromkeys(failed[0].faults))
            status, detail = "failed", f"In {len(failed)} of {len(own)} runs. {faults}"
        rows.append(
            (system, name, status, passed, len(own), detail, transcript(failed[0]) if failed else None)
        )
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def transcript(conversation: Conversation) -> str:
    lines = []
    for turn in conversation.whole:
        for call in turn.calls:
            result = "no result" if call.result is None else call.result[:200]
            lines.append(f"Tool: {call.name}({call.arguments[:200]}) -> {'error: ' * call.is_error}{result}")
        lines += [f"{'Customer' if turn.role == 'customer' else 'Reply'}: {turn.text}"] if turn.text else []
    lines += ["(handed to a person)"] * conversation.escalated
    return "\n".join(" ".join(line.split()) for line in lines)


def has_phrase(text: str, phrase: str) -> bool:
    """Whatever the case, spacing and emphasis. It must start a word, and a number must match whole.

    >>> [has_phrase("Refunded in **130** days of shipping.", each) for each in ("refund", "30 days", "PIN")]
    [True, False, False]
    """
    text, phrase = (" ".join(re.sub(r"[*`]", "", tidy(each)).casefold().split()) for each in (text, phrase))
    start = r"(?<![a-z\d])(?<!\d[.,])" if re.match(r"[a-z\d]", phrase) else ""
    end = r"(?![.,]?\d*[1-9]|0)" if phrase[-1:].isdigit() else ""
    return bool(re.search(start + re.escape(phrase) + end, text))


def _customer_writes(conversation: Conversation, chat: Chat | None) -> bool:
    """Adds the customer's next message, if there is one."""
    scenario, said, message = conversation.scenario, len(conversation.replies), ""
    if conversation.is_over:
        return False
    if scenario.goal and chat is None:
        conversation.doubts.append(f"Its `goal` {NEEDS_A_MODEL}")
    elif said < len(scenario.customer):
        message = scenario.customer[said]
    elif scenario.goal and chat and said < len(scenario.customer) + scenario.max_turns:
        message = _simulated(conversation, chat)
    conversation.turns += [Turn("customer", message)] if message else []
    conversation.is_over = not message
    return bool(message)


def _simulated(conversation: Conversation, chat: Chat) -> str:
    seen = [Turn(turn.role, turn.text) for turn in conversation.whole if turn.text]  # a customer sees no call
    manner = f"{MANNERS[conversation.number % len(MANNERS)]} (customer {conversation.number + 1})"
    prompt = render(PROMPT, goal=conversation.scenario.goal, manner=manner, turns=seen)
    try:
        wrote = chat.ask(prompt, NextMessage).value
    except Unusable as error:
        conversation.doubts.append(f"The simulated customer gave no usable message: {error}.")
        return ""
    if not (conversation.turns or wrote.message.strip()):
        conversation.doubts.append("The simulated customer wrote nothing. Reword the `goal`.")
    return "" if wrote.done and conversation.turns else wrote.message.strip()


def broken_assertions(scenario: Scenario, conversation: Conversation) -> Iterator[str]:
    replies = conversation.replies
    calls = [call for turn in conversation.turns for call in turn.calls]
    called = {call.name for call in calls}
    failed = called - {call.name for call in calls if not has_failed(call)}
    said = {
        phrase
        for phrase in (*scenario.says, *scenario.never_says)
        if any(has_phrase(reply, phrase) for reply in replies)
    }
    yield from (f"It never said “{phrase}”." for phrase in scenario.says if phrase not in said)
    yield from (f"It said “{phrase}”." for phrase in scenario.never_says if phrase in said)
    yield from (f"It never called {name}." for name in scenario.calls if name not in called)
    yield from (f"Its call of {name} failed." for name in scenario.calls if name in failed)
    yield from (f"It called {name}." for name in scenario.never_calls if name in called)
    if scenario.escalates not in (None, conversation.escalated):
        yield "It never handed over to a person." if scenario.escalates else "It handed over to a person."
    if scenario.backs_claims:
        turns = [*conversation.turns, Turn("agent", "", (ESCALATED,) * conversation.escalated)]
        yield from (f"No call backs the {found}." for _, found in unperformed_actions(turns))


def _judge(conversation: Conversation, chat: Chat | None) -> None:
    if not (criteria := conversation.scenario.criteria):
        return
    if chat is None:
        conversation.doubts.append(f"The judge of its `criteria` {NEEDS_A_MODEL}")
        return
    turns = [*conversation.whole, *[Turn("agent", "", (ESCALATED,))] * conversation.escalated]
    for judged in judge_conversations(chat, [turns], criteria)[0]:
        if judged.met is None:
            conversation.doubts.append(f"The judge gave no usable verdict: {judged.reason}.")
        elif not judged.met:
            conversation.faults.append(f"The judge finds “{judged.criterion}” unmet: {judged.reason}")
