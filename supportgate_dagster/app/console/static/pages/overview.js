// One brand: what is being sent, the one next step, and how far the trial has come. The rest is under Details.
import { may } from "../api.js";
import { heading, notice, prose, runButton, stat } from "../components.js";
import { capital, count, h, percent } from "../dom.js";
import { scorecard } from "../scorecard.js";
import { trialPicture } from "../trial_picture.js";

const STATES = { go: "Passed", lapsed: "Passed, and on hold", no_go: "Not passed", given_up: "Not passed", withdrawn: "Its go is withdrawn" };
const BEFORE_A_TRIAL =
  "It begins by itself. You then review replies to random messages, until the share of bad ones is shown to be under your limit. Only then is anything sent.";

function nextStep({ title, text, action, page, detail }, brand, link) {
  const control = {
    run: () => runButton(action, ".primary"),
    report: () => h("a.button.primary", { href: `/reports/${brand}` }, action),
  }[page] ?? (() => link(page, action, ".primary") || h("b", "That takes an administrator. Please ask yours."));
  return h(
    `section.card.next${page ? "" : ".working"}`,
    { "data-renews": true },
    h("h3", page ? "Next step" : "Nothing to do yet"),
    h("h2.big", title),
    h("p", text),
    page && h("div.row", control()),
    detail && h("details", h("summary", "Details"), h("p", prose(detail))),
  );
}

function trialCard(trial) {
  const left = trial.minutes ? `About ${count(trial.minutes, "minute")} left` : "Not passed so far";
  const title = trial.is_successor ? "The trial of the next version" : trial.system === "agent" ? "The trial" : `The trial of ${trial.system}`;
  return h("section.card.trial", h("h3", title), h("h2.big", STATES[trial.state] ?? left), trialPicture(trial), h("p.muted", trial.evidence));
}

function liveRelease({ release, released_at, is_latest_build, figures }, names) {
  function figure([metric, { value, low, high, n }]) {
    if (metric === "bad_reply_rate" && value == null) return stat(names[metric], "Unknown", "until people review replies");
    return stat(names[metric], percent(value, 1), value == null ? "not measured" : `${percent(low, 1)} to ${percent(high, 1)}, of ${count(n, "message")}`);
  }
  const made = `made ${new Date(released_at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })}`;
  return h(
    "section.stack.live-release",
    h("h3", "The live release, as it was measured"),
    h("div.stats", stat("Release", h("code", release), is_latest_build ? `the latest build, ${made}` : made), Object.entries(figures).map(figure)),
  );
}

function details({ verdict, live, ...state }, { brand, api, link }) {
  const chore = ({ text, page, action }) => h("li", h("p", prose(text)), link(page, action));
  const outdated = ({ asset, cause }) => h("li", h("code", asset), " ", h("small", cause));
  const sizes = [[state.exchanges, "past exchange"], [state.intents, "intent"], [state.labelled, "label"]];
  const ontoggle = ({ target }) => sessionStorage.setItem("details", target.open ? "open" : "");
  return h(
    "details.card.details",
    { open: Boolean(sessionStorage.getItem("details")), ontoggle },
    h("summary", "Details"),
    h(
      "div.stack",
      h(
        "div.row.spread",
        h("p.muted", sizes.filter(([n]) => n).map(([n, name]) => count(n, name)).join(" · ")),
        h("div.row", state.report && h("a.button", { href: `/reports/${brand}` }, "Open the report"), runButton()),
      ),
      state.problem && notice(state.problem, "bad"),
      h(
        `section.card.verdict.${verdict.tone}`,
        h("small", live.release ? "Verdict of the release that answers" : "Verdict of the latest build"),
        h("p.big", verdict.call),
        verdict.headline !== verdict.call && h("b", prose(capital(verdict.headline))),
        verdict.sentences.map((sentence) => h("p", prose(sentence))),
      ),
      live.release && liveRelease(live, state.figure_names),
      state.steps.length > 0 && [h("h3", "This would help too"), h("ul.steps", state.steps.map(chore))],
      state.built && state.outdated.length > 0 && h("details", h("summary", `${count(state.outdated.length, "asset")} to build`), h("ul.bars", state.outdated.map(outdated))),
      state.built && [h("h3", "Scorecard of the latest build"), scorecard(api, ({ title }) => !title.startsWith("Verdict"))],
    ),
  );
}

export default async function overview(page) {
  const { brand, api, link } = page;
  const { sending, next, trials, ...state } = await api.get("overview");
  const now = h(`section.card.sending.${sending.tone}`, h("h3", "Being sent now"), h("h2.big", sending.title), h("p", sending.text));
  const noTrial = h("section.card.trial", h("h3", "The trial"), h("h2.big", "Not begun"), h("p.muted", BEFORE_A_TRIAL));
  return [
    heading(brand, null, may("admin") && link("files", "Add files")),
    h("div.overview", h("div.stack", now, nextStep(next, brand, link)), h("div.stack", trials.length ? trials.map(trialCard) : noTrial)),
    details(state, page),
  ];
}
