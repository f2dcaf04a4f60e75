// The Live page's versions: the live one beside its successor, and the way back to an earlier one.
import { may } from "../api.js";
import { badge, bubble, button, card } from "../components.js";
import { confirmChange } from "../confirm_change.js";
import { count, h, percent } from "../dom.js";

export const when = (time) => (time ? new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" }) : "never");
const named = (version) => `the version of ${when(version.released_at)}`;
const STATES = { running: ["On trial"], go: ["Go", "good"], lapsed: ["Go has lapsed", "warn"], no_go: ["No go", "bad"], given_up: ["Trial given up", "warn"], withdrawn: ["Go withdrawn", "bad"] };

function standing({ damage, trial, has_go, is_earned }) {
  if (damage) return badge("Damaged", "bad");
  if (has_go && !is_earned) return badge("Go on hold", "warn");
  return badge(...(STATES[trial?.state] ?? ["No trial"]));
}

function figures(versions, limit) {
  const row = (label, cell) => h("tr", h("th", { scope: "row" }, label), versions.map((version) => h("td", cell(version))));
  const reviewed = (cell) => ({ trial }) => (trial?.reviewed ? cell(trial) : "None reviewed yet");
  const atMost = ({ bound, gaps }) =>
    bound == null ? "Not known" : [h("b", percent(bound, 1)), h("small", `the limit is ${percent(limit, 1)}`), gaps > 0 && h("small", `${count(gaps, "unreviewed reply", "unreviewed replies")} may be bad`)];
  return h(
    "table.versions",
    h("thead", h("tr", h("td"), versions.map((_, place) => h("th", { scope: "col" }, place ? "Its successor" : "Live now")))),
    h(
      "tbody",
      row("Made", ({ released_at }) => when(released_at)),
      row("Standing", standing),
      row("Share it sends under a go", ({ trial }) => (trial?.share == null ? "Not known yet" : [h("b", percent(trial.share)), h("small", `of ${count(trial.drawn, "random message")}`)])),
      row("Bad replies found", reviewed(({ bad, reviewed }) => `${bad} of ${reviewed}`)),
      row("Bad replies, at most", reviewed(atMost)),
    ),
  );
}

function replies({ shared, added, held, reworded, waiting, replies }) {
  if (!shared) return h("p.muted", "The two were tried on different messages, so their replies cannot be set side by side.");
  if (added + held + reworded === 0) return h("p", `They do the same with all ${count(shared, "message")} that both were tried on.`);
  const changes = [added && `answers ${added} more`, held && `hands ${held} more to a person`, reworded && `has another reply to ${reworded}`];
  const verdicts = { true: "judged good", false: "judged bad", null: "not reviewed" };
  const side = (caption, said) => (said ? bubble("agent", said.reply, `${caption}: ${verdicts[said.ok]}`) : h("p.notice.info", `${caption}: hands it to a person.`));
  const pair = ({ text, live, successor }) => h("li.stack.difference", bubble("customer", text), h("div.columns", side("Live now", live), side("Its successor", successor)));
  return [
    h("p", `Of ${count(shared, "message")} that both were tried on, the successor ${new Intl.ListFormat("en-GB").format(changes.filter(Boolean))}.`),
    waiting > 0 && h("p.muted", `${count(waiting, "difference stays", "differences stay")} hidden until reviewed, so that reviewers judge afresh.`),
    replies.length > 0 && h("details", h("summary", `Read ${count(replies.length, "reply that differs", "replies that differ")}`), h("ul.stack", replies.map(pair))),
  ];
}

function sending({ is_earned, needs_no_go }) {
  if (needs_no_go) return "It has no go, so sending is paused as well, until an administrator resumes it.";
  return is_earned ? "It has a go, so it may send wherever sending is on and not paused." : "It has no go that holds now, so it only drafts: nothing is sent.";
}

export function comparison({ api, link }, { live, successor, differences, unpinned, limit }) {
  if (!live) return card("Versions", h("p.muted", "No version of the agent answers messages yet."), h("div.row", link("overview", "See the next step")));
  const unpin = () =>
    confirmChange(
      "Unpin?",
      [`From the next message on, ${named(unpinned)} answers. That may be the one that was rolled back.`, sending(unpinned), "Newer versions take over by themselves again."],
      "Unpin",
      (by) => api.post("releases/unpin", { by, to: unpinned.id }),
    );
  const next = live.has_go ? "The successor takes over by itself once it has its own go." : "The successor takes over by itself.";
  const outlook = !successor ? "There is no newer version." : successor.trial ? next : "The newer version is not on trial, so the live one goes on answering.";
  return card(
    successor ? "The live version and its successor" : "The live version",
    unpinned ? h("div.notice.warn.row.spread", h("p", "A rollback has pinned this version. No newer one takes over."), may("admin") && button("Unpin", unpin)) : h("p.muted", outlook),
    figures([live, successor].filter(Boolean), limit),
    differences && replies(differences),
    (successor ?? live).trial?.state === "running" && h("div.row", link("review", "Review its replies")),
    h("details", h("summary", "Details"), h("small", `Live: release ${live.id}. `, successor && `Successor: release ${successor.id}.`)),
  );
}

export function earlierVersions({ api }, { live, earlier }) {
  const rollBack = (version) =>
    confirmChange(
      "Roll back?",
      [`From the next message on, ${named(version)} answers.`, sending(version), `It stays pinned until you unpin it: ${named(live)} is withdrawn, and no newer one takes over.`, "Your answers and reviews stay as they are. An answer that was edited since is left to a person."],
      "Roll back",
      (by) => api.post("releases/rollback", { by, to: version.id }),
    );
  const entry = (version) =>
    h(
      "li.entry",
      h("div", when(version.released_at), " ", standing(version), version.trial?.share != null && h("small", `It answers ${percent(version.trial.share)} of random messages.`)),
      may("admin") && !version.damage && button("Roll back to this", () => rollBack(version)),
    );
  return earlier.length > 0 && card("Earlier versions", h("ul.stack", earlier.map(entry)));
}
