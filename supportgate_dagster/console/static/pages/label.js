// Label: one message at a time, by keyboard. Nothing that a model thinks of it ever reaches this page.
import { answerPicker } from "../answer_picker.js";
import { newestOnly } from "../api.js";
import { badge, button, conversation, empty, heading, key, runButton, statusLine, withName } from "../components.js";
import { fill, h, onKeys } from "../dom.js";
import { intentPicker } from "../intent_picker.js";

const LEAD = "Choose the intent, then say whether a person must answer. Each label is saved before the next message shows.";
// Each queue's title, its purpose, and what to do when it is empty. Their rows come from label_queues.py.
const QUEUES = new Map([
  ["sample", ["Sample", "Messages drawn from the history.", "A run learns from your labels, and draws the sample. For more messages, raise `sample.size` in brand.toml; a small history gives fewer, since it must keep some to answer from. Live traffic then has more, once messages arrive."]],
  ["informative", ["Most useful", "Messages that would teach the model most. They do not count as traffic.", "A run learns from your labels, and picks the next messages."]],
  ["second", ["Second pass", "Messages that somebody else labelled. You do not see their answer, and yours does not replace it.", "This queue holds other people's labels that have no second opinion yet."]],
  ["reread", ["Reread", "Doubted labels, with random ones mixed in. You answer afresh, and your answer replaces the label.", "A run audits the labels and fills this queue. Any other label can be changed under Find."]],
  ["live", ["Live traffic", "Messages drawn at random from the audit log.", "Messages show here once the triage API or the desk has answered some."]],
  ["find", ["Find", "Pick any labelled message to answer it afresh. Your answer replaces the label."]],
]);

const newEntryId = () => [...crypto.getRandomValues(new Uint8Array(6))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

async function labelling({ brand, api, link, part, signal }, name, who) {
  const queue = QUEUES.has(part) ? part : "sample";
  const [, purpose, whenEmpty] = QUEUES.get(queue);
  const { intents, has_answers } = await api.get("labels");
  if (!intents.length && !has_answers) {
    const advice = "A label says which intent a message has, and this brand has none yet.";
    return [heading("Label", LEAD, who), empty("Name the intents first", advice, link("intents", "Name intents", ".primary"))];
  }

  const status = statusLine();
  const [picker, answers] = [intentPicker(intents), answerPicker(api, status)];
  const [tabs, body, shown] = [h("nav.tabs", { "aria-label": "Queues" }), h("div"), h("div.message", { "aria-live": "polite" })];
  // What Undo takes back, the latest last: {entry} for a label and {skip} for a skipped message.
  const undoKey = `actions/${brand}/${queue}/${name}`;
  const done = JSON.parse(sessionStorage.getItem(undoKey) ?? "[]").filter(({ entry }) => entry);
  const remember = () => {
    sessionStorage.setItem(undoKey, JSON.stringify(done.slice(-100)));
    undoButton.disabled = !done.length;
  };
  const search = h("input", { type: "search", placeholder: "Text or id", "aria-label": "Find a message", oninput: () => status.run(() => next()) });
  const matches = h("div.matches");
  const finder = h("section.card", search, matches);
  const ask = newestOnly();
  let message = null;
  let entry = null; // the id under which this message's label is saved, however often that is tried
  let busy = false;

  async function next(prefer) {
    const isNewest = ask();
    message = null;
    fill(shown);
    const skipped = queue === "find" ? [] : done.map(({ skip }) => skip).filter(Boolean);
    const turn = await api.post("labels/next", { queue, name, skipped, prefer, search: search.value });
    if (!isNewest()) return;
    const tab = ([id, [title]]) =>
      h("a", { href: `#/${brand}/label/${id}`, "aria-current": id === queue && "page" }, title, id === queue && id !== "find" && badge(`${turn.left} left`));
    fill(tabs, [...QUEUES].map(tab));
    [message, entry] = [turn.message, newEntryId()];
    picker.reset();
    answers.reset();
    remember();
    if (message) {
      fill(shown, conversation(message));
      if (!workspace.isConnected) fill(body, workspace);
      if (shown.getBoundingClientRect().top < 0) tabs.scrollIntoView();
      return;
    }
    const undoLast = done.length > 0 && button(["Undo the last one", key("U")], undo);
    if (queue === "find") {
      const match = ([id, text]) => button(h("span", { dir: "auto" }, text), () => pick(id), ".sample");
      fill(matches, h("div.row.spread", h("small", `${turn.matches.length} of ${turn.left}, the latest first`), undoLast), turn.matches.map(match));
      if (!finder.isConnected) fill(body, finder);
      return;
    }
    const [title, advice] = turn.left
      ? ["Nothing more for you right now", "The rest you have skipped, or somebody else has them open. Reload to look again."]
      : ["Nothing left in this queue", whenEmpty];
    fill(body, empty(title, advice, runButton("Run now", ".primary"), undoLast, link("overview", "Overview")));
  }

  /** Keys pressed while a request is under way are dropped: they were meant for a message that is gone. */
  const action = (work) => async (...given) => {
    if (busy) return;
    busy = true;
    await status.run(() => work(...given));
    remember();
    busy = false;
  };
  const pick = action(next);
  const save = action(async (should_escalate, intent = picker.chosen()) => {
    if (!message) return next();
    if (intents.length && !intent) return status.say("Choose an intent first.", "warn");
    // Noted before it is sent, since it may be saved even if no response arrives.
    if (done.at(-1)?.entry !== entry) done.push({ entry });
    remember();
    const { note } = await api.post("labels", { queue, name, entry, id: message.id, intent, answers: answers.chosen(), should_escalate }).catch((error) => {
      if (error.status < 500) done.pop();
      throw error;
    });
    await next();
    status.say(note, "good");
  });
  const undo = action(async () => {
    if (!done.length) return status.say("There is nothing to undo.", "warn");
    const last = done.at(-1);
    const { id } = last.skip
      ? { id: last.skip }
      : await api.post("labels/undo", { name, entry: last.entry }).catch((error) => {
          if (error.status === 409) done.pop(); // it never can be undone, and must not block the one before
          throw error;
        });
    done.pop();
    await next(id);
    status.say(last.skip ? "Back at the message that you skipped." : "Undone.");
  });
  const skip = action(async () => {
    if (message) done.push({ skip: message.id });
    status.say();
    await next();
  });

  const noIntent = () => intents.length > 0 && save(true, "out_of_scope");
  const undoButton = button(["Undo", key("U")], undo, ".quiet");
  const workspace = h(
    "div.workspace",
    h("section.card.reading", shown),
    h("div.stack.pickers", intents.length > 0 && picker.element, has_answers && answers.element),
    h(
      "section.card.answers",
      h("h2", "Must a person answer this?"),
      h(
        "div.choices",
        button(["Yes", key("Y")], () => save(true), ".primary"),
        button(["No", key("N")], () => save(false), ".primary"),
        button(["Not sure", key("Enter")], () => save(null)),
      ),
      h(
        "div.row.spread",
        h("div.row", intents.length > 0 && button(["No intent fits", key("X")], noIntent), button(["Skip", key("S")], skip, ".quiet"), undoButton),
        h("small.keys", "Choose by number or ", h("kbd", "↑"), h("kbd", "↓"), ", search with ", h("kbd", "/")),
      ),
    ),
  );
  const keys = new Map([
    ["y", () => save(true)],
    ["n", () => save(false)],
    ["Enter", () => save(null)],
    ["x", noIntent],
    ["a", answers.search],
    ["s", skip],
    ["u", undo],
    ["/", picker.search],
    ["ArrowDown", () => picker.move(1)],
    ["ArrowUp", () => picker.move(-1)],
  ]);
  // After a click, Enter must mean "not sure" again, and not repeat the button that was clicked.
  workspace.addEventListener("click", (event) => event.detail > 0 && event.target.closest("button")?.blur());
  await next();
  onKeys(signal, (pressed) => {
    if (!workspace.isConnected && pressed !== "u") return false;
    if (/^\d$/.test(pressed)) return picker.digit(pressed);
    return keys.has(pressed) && keys.get(pressed)();
  });
  status.say(purpose);
  return [heading("Label", LEAD, who), tabs, status.element, body];
}

export default (page) => withName("Label", LEAD, (name, who) => labelling(page, name, who));
