// The front page: every brand and where it stands.
import { brandApi } from "../api.js";
import { capital, count, fill, h } from "../dom.js";
import { badge, empty, heading, prose } from "../components.js";

function brandCard(name) {
  const state = h("span");
  const summary = h("div.bars", h("p.muted", "Reading…"));
  const show = ({ release, verdict, problem, labelled, intents }) => {
    if (problem) return fail(new Error(problem));
    fill(state, release ? badge("Has a release") : badge("No release", "warn"));
    const counts = `${count(intents, "intent")} · ${count(labelled, "label")}`;
    fill(summary, h(`b.call.${verdict.tone}`, verdict.call), h("p", prose(capital(verdict.headline))), h("small", counts));
  };
  const fail = (error) => {
    fill(state, badge("Needs attention", "bad"));
    fill(summary, h("p", prose(error.message)));
  };
  brandApi(name).get("overview").then(show, fail);
  return h("a.card.brand", { href: `#/${name}/overview` }, h("div.row.spread", h("h2", name), state), summary);
}

export function brands(names) {
  const advice = "Create one with `supportgate add BRAND --history FILE`, or get the demo with `supportgate init`.";
  return [
    heading("Brands", "Which messages may the agent answer without a person, and how sure are we?"),
    names.length ? h("div.tiles", names.map(brandCard)) : empty("This home has no brand yet", advice),
  ];
}
