// Review: one reply at a time, one key to say whether it may go as it is, and after a no one more for what would be right.
import { badge, bubble, button, key, notice } from "../components.js";
import { article, articleTitle, markDoubts, pastExchanges, turns } from "../conversation.js";
import { correction } from "../correction.js";
import { capital, count, fill, h, percent, words } from "../dom.js";
import { queuePage } from "../queue.js";

// Their rows come from queues/reviews.py.
const QUEUES = new Map([
  ["random", ["The queue", "In a trial, a skipped reply counts as bad."]],
  ["likely_bad", ["Likely bad first", "The most doubtful come first, for finding faults. These reviews teach."]],
]);
const SPEAKERS = { customer: "Customer", agent: "Bot" };
const UNMARKED = "A mark is only a hint, and an unmarked sentence can be wrong too.";

function progress({ trials, limit, next_step }, link) {
  const follows = (system, place) => trials.slice(0, place).some((each) => each.system === system && each.state === "go");
  const line = ({ system, trial, state, reviewed, bad, bound, passed_over }, place) =>
    h(
      "p",
      badge(words(state), { go: "good", running: "warn" }[state] ?? "bad"),
      ` ${follows(system, place) ? "The next version, trial" : system === "agent" ? "Trial" : `${system}, trial`} ${trial}: ${bad} of ${reviewed} bad`,
      bound != null && `, so at most ${percent(bound, 1)}. The limit is ${percent(limit, 1)}.`,
      state === "running" && passed_over > 0 && h("small", ` Counted as bad until reviewed: ${count(passed_over, "reply", "replies")} new, skipped or open elsewhere.`),
    );
  // Any other advice, and any that names a command or a setting, is the Overview's to give.
  const isUnderWay = trials.some(({ state }) => state === "running") && !next_step.includes("`");
  const hasPassed = trials.length > 0 && trials.every(({ state }) => state === "go");
  return [trials.map(line), isUnderWay && h("small.remaining", next_step), hasPassed && h("p", "The trial is passed. ", link("overview", "See the next step", ".quiet"))];
}

/** Each view has its `parts`, and `add(sources)` for the articles and the marks, which come a moment later. */
function replyView({ text, context, reply, source, evidence, approves, warning }) {
  const said = h("div.conversation", bubble("agent", reply, "The reply that would be sent", ".current"));
  const from = h("small", { dir: "auto" }, `Source: ${source}`);
  const earlier = h("div.conversation", turns(context, (role) => `${capital(role)}, earlier`, ".earlier"));
  return {
    parts: [
      context.length > 0 && h("div.earlier-turns", { tabindex: 0, role: "group", "aria-label": "Earlier turns" }, earlier),
      h("div.conversation", bubble("customer", text, "Customer", ".current")),
      said,
      from,
      approves && h("small", "A yes also approves this wording for other customers."),
      warning && notice(warning, "warn"),
      evidence.length > 0 && h("details", h("summary", "The past exchanges that it drew on"), pastExchanges(evidence)),
    ],
    add({ articles, reply: pieces }) {
      if (pieces) markDoubts(said, pieces);
      else from.append(h("span", articles.map((each) => [" · ", articleTitle(each)])));
    },
  };
}

function logView({ context, source }) {
  const shown = turns(context, (role) => SPEAKERS[role] ?? "A person");
  return {
    parts: [h("div.conversation.whole", shown), h("small", { dir: "auto" }, `Source: ${source}`), h("small", UNMARKED)],
    add: (sources) => Object.entries(sources.turns).forEach(([place, pieces]) => markDoubts(shown[place], pieces)),
  };
}

function workspace({ api, link, signal }, { reasons, has_answers, ...standing }, { name, queue, save, goOn, status, controls }) {
  const bound = h("div.bound", { "aria-live": "polite" }, progress(standing, link));
  const [shown, beside] = [h("section.card.shown", { "aria-live": "polite" }), h("section.card.articles", { "aria-label": "What the help centre says" })];
  const [choices, verdict] = [h("section.card.options"), h("div.deciding")];
  const element = h("div.reviewing", h("div.read", shown, beside), h("div.answering", verdict, choices));
  let [current, keys] = [null, null];

  const aboutCurrent = (route) => api.post(`reviews/${route}`, { name, queue, key: current.key });
  const addScenario = async () => (await api.post("scenarios", { name, entry: current.entry, context: current.context })).note;
  const correcting = correction(api, status, has_answers, (said, asScenario) =>
    goOn(async () => {
      const saved = said && (await api.post("reviews/correction", { name, entry: current.entry, ...said }));
      return asScenario ? addScenario() : saved?.note;
    }),
  );

  // A correction that was typed is kept when she leaves for another page.
  const unsaved = () => keys === correcting.keys && correcting.corrected();
  signal.addEventListener("abort", () => unsaved() && api.post("reviews/correction", { name, entry: current.entry, better_reply: unsaved() }));
  window.addEventListener("beforeunload", (event) => unsaved() && event.preventDefault(), { signal });

  function askWhatIsRight() {
    keys = correcting.keys;
    element.classList.add("turned-down");
    fill(shown.querySelector(".bubble.agent.current small"), "You turned this reply down");
    shown.append(correcting.editor);
    // Nothing is where the yes will be, so a second tap cannot approve the next reply unread.
    fill(verdict, h("small", "Your no is saved."), correcting.next);
    fill(choices, correcting.parts, h("div.row", controls.undo, correcting.more));
    correcting.open(current.to_correct, has_answers && aboutCurrent("closest"));
    choices.firstChild.scrollIntoView({ block: matchMedia("(max-width: 860px)").matches ? "start" : "nearest" });
  }
  const yes = () => save({ ok: true });
  const no = (reason) => () => save({ ok: false, reason }, { stay: !current.is_whole && askWhatIsRight });
  const scenario = () => save({ ok: false }, { then: addScenario });
  const judging = new Map([["y", yes], ["n", no()], ["t", scenario], ...reasons.map((reason, index) => [String(index + 1), no(reason)])]);

  function askWhetherGood({ is_whole }) {
    const [good, bad] = is_whole ? ["Handled well", "Handled badly"] : ["Send as it is", "Do not send"];
    keys = judging;
    element.classList.remove("turned-down");
    // The two look alike, so that neither is the default.
    fill(verdict, button([good, key("Y")], yes), button([bad, key("N")], no()));
    fill(
      choices,
      h("small", is_whole ? "Was all that the bot said and did right? If not, you can say why:" : "Or say why not:"),
      h("div.choices", reasons.map((reason, index) => button([capital(reason), key(index + 1)], no(reason)))),
      h("div.row", controls.skip, controls.undo, button(["No, and make it a scenario", key("T")], scenario, ".quiet")),
    );
  }
  async function addSources(reply, view) {
    const pending = shown.appendChild(h("small.pending", "Checking it against its sources…"));
    const sources = await aboutCurrent("sources").catch((error) => error);
    pending.remove();
    if (reply !== current) return;
    if (sources instanceof Error) return shown.append(notice(`Its sources cannot be shown. ${sources.message}`, "warn"));
    view.add(sources);
    if (sources.reply && sources.articles.length) fill(beside, h("small", "What the help centre says"), sources.articles.map(article), h("small", UNMARKED));
  }

  return {
    element,
    above: bound,
    progress: (now) => fill(bound, progress(now, link)),
    show(reply) {
      current = reply;
      const view = (reply.is_whole ? logView : replyView)(reply);
      fill(shown, view.parts);
      fill(beside);
      askWhetherGood(reply);
      addSources(reply, view);
      // One key approves the reply, so all of it must be in sight; a conversation is read from its start.
      // By the next frame the page is in place.
      requestAnimationFrame(() => shown.scrollIntoView({ block: reply.is_whole ? "start" : "nearest" }));
    },
    keys: () => keys,
  };
}

const lead = "Is this right for this customer, exactly as it stands?";
export default queuePage({ title: "Review", lead, route: "reviews", queues: QUEUES, workspace });
