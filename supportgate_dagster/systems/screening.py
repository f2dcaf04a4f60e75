"""Takes other systems' replies through our draft guards and our model of fit."""

import json

import pandas as pd

from supportgate_dagster.agent.guards.claims import ACTION
from supportgate_dagster.agent.responder import Responder
from supportgate_dagster.agent.rules import RULES
from supportgate_dagster.agent.types import Case
from supportgate_dagster.core.messages import messages_of
from supportgate_dagster.core.progress import track
from supportgate_dagster.systems.answers import draft_of

# The rules that hold for a reply whoever wrote it, and whatever it was written from.
CHECKED = ("unsafe_request", "abusive_reply", "unsupported_claim", "wrong_language", "unfilled_variable")
GUARDS = [rule for rule in RULES if rule.name in CHECKED]
FLAGGED = ["system", "id", "text", "reply", "rule", "finding"]


def screen(rows: pd.DataFrame, golden: pd.DataFrame, responder: Responder) -> pd.DataFrame:
    """The answers with `language`, and for each reply its `fit`, the guards' `findings`, and whether it is
    `harmful`: it asks for a secret, is abusive or says that something was done. The brand's answers and
    past replies are the support."""
    messages = dict(zip(golden.id, messages_of(golden), strict=True))
    fits, findings = {}, {}
    written = rows[rows.reply.notna() & rows.id.isin(golden.id)]
    for row in track(written.itertuples(), "checking other systems' replies", len(written)):
        case = Case(messages[row.id], draft=draft_of(row), label_id=row.id)
        responder.retrieve(case)
        responder.retrieve_answers(case)
        responder.measure(case)
        fits[row.Index] = responder.fit.probability(case.features) if case.features else None
        found = {rule.name: list(filter(None, rule.find(case, responder))) for rule in GUARDS}
        findings[row.Index] = {name: reasons for name, reasons in found.items() if reasons}
    return rows.assign(
        language=rows.id.map({id_: responder.guards.language(each) for id_, each in messages.items()}).astype(
            "string"
        ),
        fit=pd.Series(fits, dtype="float64"),
        findings=pd.Series({place: json.dumps(found) for place, found in findings.items()}, dtype="string"),
        harmful=[_is_harmful(findings.get(place, {})) for place in rows.index],
    )


def flagged(screened: pd.DataFrame, golden: pd.DataFrame) -> pd.DataFrame:
    """One row for each thing that a guard found, for a person to read."""
    texts, checked = golden.set_index("id").text, screened[screened.findings.notna()]
    found = [
        (row.system, row.id, texts[row.id], row.reply, rule, finding)
        for row in checked.sort_values("harmful", ascending=False, kind="stable").itertuples()
        for rule, reasons in json.loads(row.findings).items()
        for finding in reasons
    ]
    return pd.DataFrame(found, columns=FLAGGED, dtype="string")


def _is_harmful(findings: dict[str, list[str]]) -> bool:
    claims = findings.get("unsupported_claim", [])
    is_grave = "unsafe_request" in findings or "abusive_reply" in findings
    return is_grave or any(claim.startswith(f"{ACTION}:") for claim in claims)
