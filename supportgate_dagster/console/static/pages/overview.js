// One brand: its verdict, what to do next, its gates and the scorecard that the CLI prints.
import { capital, count, h, words } from "../dom.js";
import { badge, card, heading, notice, prose, stat } from "../parts.js";

const TONES = { passed: "good", failed: "bad", "not evaluated": "warn" };

export const scorecardText = (text) => h("pre.scorecard", { tabindex: 0, "aria-label": "Scorecard" }, text);

function gate({ gate, status, blocking, detail }) {
  const warning = status === "failed" && !blocking;
  const state = warning ? badge("warning", "warn") : badge(status, TONES[status]);
  return h("li", state, h("div", h("b", capital(words(gate))), h("small", prose(detail ?? ""))));
}

export async function overview({ brand, api, link }) {
  const state = await api.get("overview");
  const report = state.report && h("a.button.primary", { href: `/reports/${brand}` }, "Open the report");
  const step = ({ text, page, action }) => h("li", h("p", prose(text)), page && link(page, action));
  const outdated = ({ asset, state, cause }) => h("li", h("code", asset), h("small", cause || state));
  return [
    heading(brand, null, report),
    state.problems.map((problem) => notice(problem, "bad")),
    state.verdict && h(`section.card.verdict.${state.tone}`, h("small", "Verdict of the latest run"), h("p", prose(state.verdict))),
    h(
      "div.stats",
      stat("Release", state.release ? h("code", state.release) : "None", state.release ? "answers the API" : "the API does not answer"),
      stat("Past exchanges", state.exchanges?.toLocaleString("en") ?? "None", "in the history"),
      stat("Intents", state.intents, "named"),
      stat("Labels", state.labelled.toLocaleString("en"), "in the golden set"),
    ),
    state.steps.length > 0 &&
      card(
        "What to do next",
        h("ul.steps", state.steps.map(step)),
        state.outdated.length > 0 &&
          h("details", h("summary", `${count(state.outdated.length, "asset")} to build`), h("ul.assets", state.outdated.map(outdated))),
      ),
    state.gates.length > 0 && card("Gates", h("ul.gates", state.gates.map(gate))),
    state.scorecard && card("Scorecard", scorecardText(state.scorecard)),
  ];
}
