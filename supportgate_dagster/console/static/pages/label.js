// Label: one message at a time, by keyboard. Nothing that a model thinks of it ever reaches this page.
import { fill, h, onKeys } from "../dom.js";
import { badge, button, conversation, empty, heading, key, statusLine, withName } from "../components.js";

const LEAD = "Choose the intent, then say whether a person must answer. Each label is saved before the next message shows.";
const QUEUES = new Map([
  ["sample", ["Sample", "Messages drawn from the history.", "`supportgate run BRAND` draws the sample and learns from your labels. For more messages, raise `sample.size` in brand.toml."]],
  ["second", ["Second pass", "Messages that somebody else labelled. You do not see their answer, and yours does not replace it.", "This queue holds other people's labels that have no second opinion yet."]],
  ["reread", ["Reread", "Doubted labels, with random ones mixed in. You answer afresh, and your answer replaces the label.", "`supportgate run BRAND` audits the labels and fills this queue."]],
  ["live", ["Live traffic", "Messages drawn at random from the audit log.", "Messages show here once the triage API has answered some."]],
]);
const DIGIT_PAUSE_MS = 800; // digits typed faster than this make one number

/** The list of definitions, of which one can be chosen by click, number, arrow key or search. */
function intentPicker(intents) {
  const radios = intents.map(({ name }) => h("input", { type: "radio", name: "intent", value: name }));
  const rows = intents.map(({ name, description, sensitive }, index) =>
    h("label.intent", radios[index], key(index + 1), h("span", h("b", name), sensitive && badge("sensitive", "warn"), h("small", description))),
  );
  const visible = () => radios.filter((_, index) => !rows[index].hidden);
  const choose = (radio) => {
    if (!radio) return;
    radio.checked = true;
    radio.parentElement.scrollIntoView({ block: "nearest" });
  };
  const narrow = () => {
    const wanted = search.value.toLowerCase();
    intents.forEach(({ name, description }, index) => {
      rows[index].hidden = !`${name} ${name.replaceAll("_", " ")} ${description}`.toLowerCase().includes(wanted);
    });
  };
  const clear = () => {
    search.value = "";
    narrow();
  };
  const search = h("input", {
    type: "search",
    placeholder: "Find an intent",
    "aria-label": "Find an intent",
    oninput: narrow,
    onkeydown: (event) => {
      if (event.key === "Enter") {
        const named = (radio) => radio.value.toLowerCase().includes(search.value.toLowerCase());
        choose(visible().find(named) ?? visible()[0]);
      }
      if (event.key === "Enter" || event.key === "Escape") search.blur();
    },
  });
  let typed = { digits: "", at: 0 };
  return {
    element: h("section.card.picker", search, h("div.intents", { role: "radiogroup", "aria-label": "Intent" }, rows)),
    chosen: () => radios.find((radio) => radio.checked)?.value,
    search: () => search.focus(),
    reset() {
      radios.forEach((radio) => (radio.checked = false));
      typed = { digits: "", at: 0 };
      clear();
    },
    move: (step) => choose(visible()[Math.max(0, visible().findIndex((radio) => radio.checked) + step)]),
    digit(digit) {
      const joined = Date.now() - typed.at < DIGIT_PAUSE_MS ? typed.digits + digit : digit;
      typed = { digits: radios[Number(joined) - 1] ? joined : digit, at: Date.now() };
      clear();
      choose(radios[Number(typed.digits) - 1]);
    },
  };
}

async function labelling({ brand, api, link, part, signal }, name, who) {
  const queue = QUEUES.has(part) ? part : "sample";
  const [, purpose, whenEmpty] = QUEUES.get(queue);
  const { intents } = await api.get("labels");
  if (!intents.length) {
    const advice = "A label says which intent a message has, and this brand has none yet.";
    return [heading("Label", LEAD, who), empty("Name the intents first", advice, link("intents", "Name intents", ".primary"))];
  }

  const status = statusLine();
  const picker = intentPicker(intents);
  const [tabs, body, shown] = [h("nav.tabs", { "aria-label": "Queues" }), h("div"), h("div.message", { "aria-live": "polite" })];
  const undoKey = `undo/${brand}/${queue}/${name}`;
  const saved = JSON.parse(sessionStorage.getItem(undoKey) ?? "[]");
  const skipped = [];
  let message = null;
  let busy = false;

  async function next(prefer) {
    message = null;
    fill(shown);
    const turn = await api.post("labels/next", { queue, name, skipped, prefer });
    const tab = ([id, [title]]) =>
      h("a", { href: `#/${brand}/label/${id}`, "aria-current": id === queue && "page" }, title, id === queue && badge(`${turn.left} left`));
    fill(tabs, [...QUEUES].map(tab));
    message = turn.message;
    picker.reset();
    undoButton.disabled = !saved.length;
    if (message) {
      fill(shown, conversation(message));
      if (!workspace.isConnected) fill(body, workspace);
      shown.scrollTop = shown.scrollHeight;
      if (shown.getBoundingClientRect().top < 0) tabs.scrollIntoView();
      return;
    }
    const [title, advice] = turn.left
      ? ["Nothing more for you right now", "The rest you have skipped, or somebody else has them open. Reload to look again."]
      : ["Nothing left in this queue", whenEmpty.replace("BRAND", brand)];
    fill(body, empty(title, advice, saved.length > 0 && button(["Undo the last label", key("U")], undo), link("overview", "Overview")));
  }

  /** Keys pressed while a request is under way are dropped: they were meant for a message that is gone. */
  const action = (work) => async (...given) => {
    if (busy) return;
    busy = true;
    await status.run(() => work(...given));
    sessionStorage.setItem(undoKey, JSON.stringify(saved.slice(-100)));
    busy = false;
  };
  const save = action(async (should_escalate) => {
    if (!message) return next();
    if (!picker.chosen()) return status.say("Choose an intent first.", "warn");
    const { entry, note } = await api.post("labels", { queue, name, id: message.id, intent: picker.chosen(), should_escalate });
    saved.push(entry);
    await next();
    status.say(note, "good");
  });
  const undo = action(async () => {
    if (!saved.length) return status.say("There is nothing to undo.", "warn");
    const { id } = await api.post("labels/undo", { name, entry: saved.at(-1) }).catch((error) => {
      if (error.status === 409) saved.pop(); // it never can be undone, and must not block the one before
      throw error;
    });
    saved.pop();
    await next(id);
    status.say("Undone.");
  });
  const skip = action(async () => {
    if (message) skipped.push(message.id);
    status.say();
    await next();
  });

  const undoButton = button(["Undo", key("U")], undo, ".quiet");
  const workspace = h(
    "div.workspace",
    h("section.card.reading", shown),
    picker.element,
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
        h("div.row", button(["Skip", key("S")], skip, ".quiet"), undoButton),
        h("small.keys", "Choose by number or ", h("kbd", "↑"), h("kbd", "↓"), ", search with ", h("kbd", "/")),
      ),
    ),
  );
  const keys = new Map([
    ["y", () => save(true)],
    ["n", () => save(false)],
    ["Enter", () => save(null)],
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
    if (/^\d$/.test(pressed)) return picker.digit(pressed);
    return keys.has(pressed) && keys.get(pressed)();
  });
  status.say(purpose);
  return [heading("Label", LEAD, who), tabs, status.element, body];
}

export default (page) => withName("Label", LEAD, (name, who) => labelling(page, name, who));
