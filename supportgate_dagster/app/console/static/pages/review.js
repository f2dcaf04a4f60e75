// Review: one reply that would be sent at a time, and one key to say whether it may go as it is.
import { answerPicker } from "../answer_picker.js";
import { badge, bubble, button, conversation, key, notice, prose } from "../components.js";
import { capital, fill, h, percent, words } from "../dom.js";
import { pastExchanges, queuePage } from "../queue.js";

const WHEN_EMPTY = "A run learns from the reviews, and draws more replies.";
// Their rows come from queues/reviews.py.
const QUEUES = new Map([
  ["random", ["The queue", "Work from the top. Your first reviews teach, and those of a trial decide the verdict: there, a skipped reply counts as bad.", WHEN_EMPTY]],
  ["likely_bad", ["Likely bad first", "The replies that the judge doubts most, for finding faults quickly. These reviews teach.", WHEN_EMPTY]],
]);
const PURPOSES = { teach: "This review teaches", trial: "This review counts in the trial", spot_check: "A spot check of a cleared reply" };

function progress({ trials, limit, next_step }) {
  const line = ({ system, trial, state, reviewed, bad, bound }) =>
    h(
      "p",
      badge(words(state), { go: "good", running: "warn" }[state] ?? "bad"),
      ` ${system === "agent" ? "Trial" : `${system}, trial`} ${trial}: ${bad} of ${reviewed} bad`,
      bound != null && `, so at most ${percent(bound, 1)}. The limit is ${percent(limit, 1)}.`,
    );
  return [trials.map(line), next_step && h("small", prose(next_step))];
}

function shownReply({ text, context, reply, source, evidence, purpose, approves, warning }) {
  return [
    conversation({ text, context }),
    h("div.conversation", bubble("agent", reply, "The reply that would be sent", ".current")),
    h("small", { dir: "auto" }, `Source: ${source}`),
    h("small", PURPOSES[purpose], approves && ". A yes also approves this wording for other customers"),
    warning && notice(warning, "warn"),
    evidence.length > 0 && h("details", h("summary", "The past exchanges that it drew on"), pastExchanges(evidence)),
  ];
}

const SPEAKERS = { customer: "Customer", agent: "Bot" };

function toolCall({ name, arguments: given, result, is_error }) {
  const outcome = is_error ? badge("failed", "bad") : result == null && badge("no result", "warn");
  const summary = h("summary", h("code", name), " ", outcome, " ", h("small", (result ?? "").slice(0, 200)));
  return h("details.call", summary, h("small", "Given"), h("pre", given), h("small", "Returned"), h("pre", result ?? ""));
}

/** A logged conversation from its first turn. Nothing of the guards or the judge is shown, so as not to lead the reviewer. */
function shownConversation({ context, source, purpose }) {
  const turn = ({ role, text, calls = [] }) => [
    text && bubble(role === "customer" ? role : "agent", text, SPEAKERS[role] ?? "A person"),
    calls.map(toolCall),
  ];
  const counts = { teach: "It was picked, so it counts only if the trial draws it too", spot_check: "A spot check since the go" }[purpose] ?? PURPOSES[purpose];
  return [h("div.conversation.whole", context.map(turn)), h("small", { dir: "auto" }, `Source: ${source}`), h("small", counts)];
}

function workspace({ api }, { reasons, has_answers, ...standing }, { save, status, controls }) {
  const [bound, shown] = [h("div.bound", { "aria-live": "polite" }, progress(standing)), h("section.card", { "aria-live": "polite" })];
  const picker = answerPicker(api, status);
  const better = h("textarea", { rows: 4, dir: "auto", "aria-label": "The reply that you would send instead", placeholder: "The reply that you would send instead" });
  const teaching = h("details", h("summary", "Before a no, say what would be right ", key("A")), has_answers && picker.element, better);
  const teach = () => {
    teaching.open = true;
    setTimeout(() => (has_answers ? picker.search() : better.focus()));
  };
  const yes = () => save({ ok: true });
  const no = (reason) => () => save({ ok: false, reason, answer: picker.chosen(), better_reply: better.value.trim() || null });
  const [yesLabel, noLabel] = [h("span"), h("span")];
  let current = null;
  const scenario = async () => {
    const { entry, context } = current;
    await no()();
    await status.run(async () => status.say((await api.post("scenarios", { name: localStorage.getItem("name"), entry, context })).note, "good"));
  };
  const element = h(
    "div.reviewing",
    shown,
    h(
      "section.card",
      h("div.row", button([yesLabel, key("Y")], yes, ".primary"), button([noLabel, key("N")], no()), button(["No, and make it a scenario", key("T")], scenario)),
      h("small", "Or say why not:"),
      h("div.choices", reasons.map((reason, index) => button([capital(reason), key(index + 1)], no(reason)))),
      teaching,
      h("div.row", controls),
    ),
  );
  return {
    element,
    above: bound,
    progress: (now) => fill(bound, progress(now)),
    show(reply) {
      current = reply;
      picker.reset();
      [better.value, teaching.open] = ["", false];
      fill(shown, reply.is_whole ? shownConversation(reply) : shownReply(reply));
      [yesLabel.textContent, noLabel.textContent] = reply.is_whole ? ["Handled well", "Handled badly"] : ["Send as it is", "Do not send"];
      teaching.hidden = reply.is_whole;
      // One key approves the reply, so all of it must be in sight; a conversation is read from its start.
      // By the next frame the page is in place.
      requestAnimationFrame(() => element.scrollIntoView({ block: reply.is_whole ? "start" : "nearest" }));
    },
    keys: [["y", yes], ["n", no()], ["t", scenario], ["a", teach], ...reasons.map((reason, index) => [String(index + 1), no(reason)])],
  };
}

const lead = "Would you send this reply to this customer, exactly as it is? For a logged conversation: was all that the bot said and did right?";
export default queuePage({ title: "Review", lead, route: "reviews", queues: QUEUES, workspace });
