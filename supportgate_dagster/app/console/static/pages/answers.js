// Answers: what to write next; and list, search, edit, approve and retire what the agent may say, by keyboard.
import { editAnswer, saved, warning } from "../answer_editor.js";
import { newestOnly } from "../api.js";
import { badge, bubble, button, empty, heading, key, notice, statusLine, webLink } from "../components.js";
import { count, fill, h, onKeys, percent } from "../dom.js";
import { openDialog } from "../form_dialog.js";

const LEAD = "What the agent may send, and what is most worth writing next.";
// Each tab's title, and what to say when it is empty.
const TABS = new Map([
  ["next", ["Write next", "Questions that have no answer show here, with the answers that reviewers turn down."]],
  ["approved", ["In use", "Write an answer, or approve a proposal."]],
  ["proposed", ["Proposed", "Replies that your team sent to three customers or more show here, with reviewers' corrections."]],
  ["unused", ["Not in use", "Retired and expired answers show here, with dismissed proposals, drafts and internal articles."]],
]);
const QUOTED = 5;

const newId = () => `answer-${[...crypto.getRandomValues(new Uint8Array(4))].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;
/** Whole points, rounded down: the sample bears out no more. */
const roughly = (share) => (share < 0.01 ? "<1%" : `${Math.floor(share * 100 + 1e-9)}%`);
const chosen = ({ id, language, version }) => ({ id, language, version });
const quotes = (texts) => [h("small", "Customers wrote"), texts.slice(0, QUOTED).map((text) => h("q", { dir: "auto" }, text))];

function answerSummary(row) {
  const marks = [
    row.share != null && badge(`${percent(row.share, 1)} of messages`),
    row.in_place_of && badge("written in place of a draft"),
    row.state && badge(row.state, "warn"),
    row.lost_intent && badge("its intent is gone", "bad"),
    row.warnings.length > 0 && badge("check it", "warn"),
    row.replaces && badge("replaces an older reply", "good"),
    row.variables?.length > 0 && badge("needs a person", "warn"),
    [row.intent, row.language, row.valid_until && `until ${row.valid_until}`].filter(Boolean).map((text) => badge(text)),
  ];
  return [h("span", { dir: "auto" }, row.title), h("span.row", marks)];
}

function answerDetails(row) {
  const sent = row.first_sent ? `, from ${row.first_sent} to ${row.last_sent}` : "";
  return [
    row.warnings.map(warning),
    bubble("agent", row.text, row.customers ? `Sent to ${count(row.customers, "customer")}${sent}` : "The answer", ".current"),
    row.url && h("small", webLink(row.url)),
    row.imported_from && h("small", row.overrides ? `Changed here. The original is in ${row.imported_from}` : `From ${row.imported_from}`),
    row.variables?.length > 0 && h("small", `A person must fill in ${row.variables.join(", ")}.`),
    row.in_place_of && bubble("agent", row.in_place_of, "The draft that it replaced", ".earlier"),
    row.messages && quotes(row.messages),
  ];
}

function taskSummary({ share, topic, answer, reviewed }) {
  const mark = answer ? badge(`turned down ${count(reviewed, "time")}`, "warn") : reviewed ? badge("no answer") : badge("may have no answer");
  return h("span.to-write", h("b", roughly(share)), h("span", { dir: "auto" }, topic), h("span.row", mark));
}

function taskDetails(row, { sampled, sent }) {
  const { share, low, high, gain, reviewed, unreviewed, reasons, answer } = row;
  const found = answer ? "Reviewers turned it down for" : "Reviewers found no good answer for";
  const more = unreviewed > 0 ? ` ${count(unreviewed, "more message looks", "more messages look")} the same.` : "";
  const evidence = reviewed
    ? `${found} ${count(reviewed, "message")}${reasons && ` (${reasons})`}.${more}`
    : `The agent found no good answer for ${count(unreviewed, "message")}. Nobody has reviewed these, so it may only have missed one.`;
  const need = `${roughly(share)} of messages need this, perhaps ${Math.floor(low * 100)}% to ${Math.ceil(high * 100)}%.`;
  const won = sent ? `As sure as the agent is today, it would answer ${percent(gain, 1)} by itself.` : "The agent would send nothing yet, so winning them also takes reviews.";
  return [
    sampled > 0 && h("p", h("b", need), " ", won),
    h("p", evidence),
    answer && bubble("agent", answer.text, "The answer now", ".earlier"),
    row.better_reply && bubble("agent", row.better_reply, "A reviewer would send", ".current"),
    quotes(row.messages.map(({ text }) => text)),
  ];
}

function basisOf({ sampled, vetoed, sent, sendable, reviews, by_model }) {
  const reviewed = `${count(reviews, "review")}${by_model ? ` (${by_model} by a model)` : ""}`;
  const summary = sampled ? `Estimated from ${count(sampled, "message")} drawn at random, and ${reviewed}` : `From ${reviewed}. Shares need customers' messages`;
  const lines = [
    `A message that goes to a person whatever is written, such as a legal threat, wins nothing. The sample has ${vetoed} of those.`,
    "An unreviewed message counts in part: by what reviewers said of messages like it, and by how poor its best answer looks.",
    `The agent sends only where it is sure: now for ${sent} of ${count(sendable, "unreviewed message")}. A new answer is expected to do as well, and no better.`,
    "The range covers the luck of the draw alone.",
    "Messages and reviews of a trial that still stands are left out, so that its result stays honest.",
  ];
  return h("details", h("summary", summary), h("div.stack", lines.map((line) => h("small", line))));
}

/** What a save has led to. */
function outcome(done, state) {
  if (state === "expired") return [`${done}, but not in use: its last day has passed. It is under Not in use.`, "warn"];
  if (state) return [`${done}, but not in use (${state}).`, "warn"];
  return [`${done}. The agent learns it shortly, and its replies then come up in Review.`, "good"];
}

export default async function answers({ brand, api, part, signal }) {
  const tab = TABS.has(part) ? part : "next";
  const status = statusLine();
  const [tabs, body, list, reading] = [h("nav.tabs", { "aria-label": "Answers" }), h("div.stack"), h("div.matches.listed"), h("section.card.chosen", { "aria-live": "polite" })];
  const columns = h("div.columns.answers-list", h("section.card", list), reading);
  const onkeydown = (event) => ["Enter", "ArrowDown"].includes(event.key) && search.blur();
  const search = h("input", { type: "search", placeholder: "Search, with /", "aria-label": "Search", oninput: () => status.run(() => load(0)), onkeydown });
  const ask = newestOnly();
  const address = (id) => `#/${brand}/answers/${id}`;
  let [rows, intents, basis, place, busy] = [[], [], null, 0, false];

  async function load(wanted = place) {
    const isNewest = ask();
    const listing = await api.post("answers/list", { tab, search: search.value });
    if (!isNewest()) return;
    ({ rows, intents, basis } = listing);
    const link = ([id, [title]], index) => h("a", { href: address(id), "aria-current": id === tab && "page" }, title, badge(listing.counts[id]), key(index + 1));
    fill(tabs, [...TABS].map(link));
    const item = (row, index) => button(tab === "next" ? taskSummary(row) : answerSummary(row), () => choose(index), ".answer");
    fill(list, rows.map(item), listing.total > rows.length && h("small", `${rows.length} of ${listing.total}. Search to see the others.`));
    const instead = tab !== "proposed" && listing.counts.proposed > 0 && h("a.button", { href: address("proposed") }, `See ${count(listing.counts.proposed, "proposed answer")}`);
    const nothing = () => (search.value ? empty("Nothing matches", "Try fewer words.") : empty("Nothing here", TABS.get(tab)[1], instead));
    const lost = listing.lost_intent > 0 && notice(`${count(listing.lost_intent, "answer is", "answers are")} for an intent that is gone, so nothing new can be learned. Edit what is marked under In use or Not in use.`, "bad");
    fill(body, lost, rows.length ? columns : nothing(), tab === "next" && basis && basisOf(basis));
    choose(wanted);
  }

  function choose(index) {
    place = Math.max(0, Math.min(index, rows.length - 1));
    if (!rows.length) return;
    const row = rows[place];
    [...list.children].forEach((item, at) => item.setAttribute("aria-current", at === place));
    list.children[place].scrollIntoView({ block: "nearest" });
    list.children[place].blur();
    const buttons = actionsOn(row).map(([letter, label, act], at) => button([label, key(letter.toUpperCase())], act, at ? "" : ".primary"));
    fill(reading, h("h2", { dir: "auto" }, row.title ?? row.topic), h("div.row", buttons), tab === "next" ? taskDetails(row, basis) : answerDetails(row));
  }

  async function send(path, request, said) {
    const answer = await api.post(path, request);
    await load();
    const [text, tone, undo] = said(answer);
    status.say(text, tone);
    if (undo) status.element.firstChild.append(" ", button("Undo", undo, ".link"));
  }

  /** A key pressed while a change is under way is dropped: it was meant for a row that is gone. */
  const change = (path, request, said) => async () => {
    if (busy) return;
    busy = true;
    await status.run(() => send(path, request, said));
    busy = false;
  };
  const save = (answer) => send("answers", answer, ({ state }) => outcome("Saved", state));
  const edit = (answer, title, more) => editAnswer(answer, { heading: title, intents, save, ...more });
  const write = () => edit({ id: newId(), macro: false }, "New answer");
  const bringBack = (keys) => change("answers/dismiss", { keys, undo: true }, () => ["It is suggested again.", "good"]);
  const dismiss = (keys) => change("answers/dismiss", { keys }, () => ["Dismissed.", "good", bringBack(keys)]);
  const retire = (answer) => change("answers/retire", chosen(answer), () => ["Retired, and no longer sent. It can be restored under Not in use.", "good"]);

  /** A correction takes the place of a whole answer, but never of an article that was only quoted in part. */
  function mend({ answer, better_reply, better_title, replaces_whole, warnings, messages, keys }) {
    const more = { messages, save: (edited, unticked) => save({ ...edited, written_for: keys.filter((each) => !unticked.includes(each)) }) };
    if (!answer) return edit({ id: newId(), title: better_title, text: better_reply, macro: false, warnings }, "Write an answer", more);
    if (replaces_whole) return edit({ ...answer, text: better_reply, warnings }, "Mend the answer", { ...more, beside: ["It said", answer.text] });
    edit(answer, "Mend the answer", { ...more, beside: better_reply && ["A reviewer would send", better_reply] });
  }

  /** For a gap that an answer in use fills already, or would with another sentence. */
  function pickAnswer(task) {
    const [found, faults, newest] = [h("div.matches.listed"), statusLine(), newestOnly()];
    const pick = (answer) => {
      dialog.close();
      mend({ ...task, answer });
    };
    const find = () =>
      faults.run(async () => {
        const isNewest = newest();
        const listing = await api.post("answers/list", { tab: "approved", search: words.value });
        if (isNewest()) fill(found, listing.rows.map((answer) => button(answer.title, () => pick(answer), ".answer")), !listing.total && h("small", "Nothing matches."));
      });
    const words = h("input", { type: "search", placeholder: "Search", "aria-label": "Search the answers", oninput: find });
    const title = "Which answer should they get?";
    const dialog = openDialog(title, h("div.card", h("h2", title), words, faults.element, found, h("div.row", button("Cancel", () => dialog.close()))));
    find();
  }

  function actionsOn(row) {
    if (tab === "next") {
      return [
        ["e", row.answer ? "Mend the answer" : "Write an answer", () => mend(row)],
        row.answer ? ["r", "Retire", retire(row.answer)] : ["a", "We have one", () => pickAnswer(row)],
        ["d", "Dismiss", dismiss(row.keys)],
      ];
    }
    if (row.state === "dismissed") return [["b", "Bring back", bringBack([row.id])]];
    if (tab === "proposed") {
      const check = () => edit({ ...row, macro: true }, "Approve the answer");
      const approve = change("answers", { ...saved(row), macro: true }, ({ state }) => outcome("Approved", state));
      const approving = row.warnings.length ? [["a", "Check, then approve", check]] : [["a", "Approve", approve], ["e", "Edit, then approve", check]];
      return [...approving, ["d", "Dismiss", dismiss([row.id])]];
    }
    const revert = change("answers/revert", chosen(row), ({ state }) => outcome("Back to the original", state));
    return [
      ["e", row.state ? "Edit and put to use" : "Edit", () => edit(row, "Edit the answer")],
      (!row.state || row.lost_intent) && ["r", "Retire", retire(row)],
      row.overrides && ["o", "Use the original", () => confirm("Drop what was changed here, and use the original?") && revert()],
    ].filter(Boolean);
  }

  const keys = new Map([
    ["/", () => search.focus()],
    ["n", write],
    ["ArrowDown", () => choose(place + 1)],
    ["ArrowUp", () => choose(place - 1)],
    ...[...TABS.keys()].map((id, index) => [`${index + 1}`, () => (location.hash = address(id))]),
  ]);
  await load();
  onKeys(signal, (pressed) => {
    const act = keys.get(pressed) ?? (rows.length > 0 && actionsOn(rows[place]).find(([letter]) => letter === pressed)?.[2]);
    return Boolean(act) && !document.querySelector("dialog[open]") && void act();
  });
  body.toggleAttribute("data-renews", tab === "next");
  return [heading("Answers", LEAD, button(["New answer", key("N")], write)), tabs, search, status.element, body];
}
