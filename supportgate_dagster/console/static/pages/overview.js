// One brand: its verdict, what to do next, and its scorecard.
import { capital, count, h } from "../dom.js";
import { card, heading, notice, prose, stat } from "../components.js";
import { scorecard } from "../scorecard.js";

const figure = (value) => value?.toLocaleString("en") ?? "–";

export default async function overview({ brand, api, link }) {
  const state = await api.get("overview");
  const { call, tone, headline, sentences } = state.verdict;
  const report = state.report && h("a.button.primary", { href: `/reports/${brand}` }, "Open the report");
  const step = ({ text, page, action }) => h("li", h("p", prose(text)), page && link(page, action));
  const outdated = ({ asset, cause }) => h("li", h("code", asset), " ", h("small", cause));
  const serving = !state.release ? "so the API does not answer" : state.pinned ? "pinned by a rollback" : "answers the API";
  return [
    heading(brand, null, report),
    state.problem && notice(state.problem, "bad"),
    h(
      `section.card.verdict.${tone}`,
      h("small", "Verdict of the latest run"),
      h("p.big", call),
      h("b", prose(capital(headline))),
      sentences.map((sentence) => h("p", prose(sentence))),
    ),
    h(
      "div.stats",
      stat("Release", state.release ? h("code", state.release) : "None", serving),
      stat("Past exchanges", figure(state.exchanges), "in the history"),
      stat("Intents", figure(state.intents), "named"),
      stat("Labels", figure(state.labelled), "in the golden set"),
    ),
    state.steps.length > 0 &&
      card(
        "Waiting for you",
        h("ul.steps", state.steps.map(step)),
        state.outdated.length > 0 &&
          h("details", h("summary", `${count(state.outdated.length, "asset")} to build`), h("ul.bars", state.outdated.map(outdated))),
      ),
    card(null, scorecard(api, ({ title }) => !title.startsWith("Verdict"))),
  ];
}
