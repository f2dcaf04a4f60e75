// Finding a scored message: by search, from the confusion matrix, or from the suspect labels.

/** h("p.muted", {onclick}, "text", child). Strings only ever become text nodes. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  Object.assign(element, children[0]?.constructor === Object ? children.shift() : {});
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const $ = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en");
const { about, messages: table } = JSON.parse($("messages").textContent);
const messages = table.data.map((row) => Object.fromEntries(table.columns.map((name, at) => [name, row[at]])));
const byId = new Map(messages.map((message) => [message.id, message]));
const intentOf = (message) => message.predicted ?? "(none)";

const PAGE = 50;
const FILTERS = {
  "All messages": () => true,
  "Automated, and unsafe": (message) => !message.escalate && message.unsafe,
  "Automated, and safe": (message) => !message.escalate && !message.unsafe,
  "Handed over, though safe": (message) => message.escalate && !message.unsafe,
  "Handed over, and unsafe": (message) => message.escalate && message.unsafe,
  "Wrong intent": (message) => message.intent && message.intent !== message.predicted,
};

/** A list that grows a page at a time, since there may be tens of thousands. */
function messageList(listed, describe) {
  const list = h("ul.messages");
  const more = h("li", h("button.link", { onclick: grow }, "Show more"));
  function grow() {
    more.remove();
    for (const message of listed.slice(list.children.length, list.children.length + PAGE)) {
      const button = h("button.message", h("span", { dir: "auto" }, message.text), h("small", describe(message)));
      button.dataset.replay = message.id;
      list.append(h("li", button));
    }
    if (list.children.length < listed.length) list.append(more);
  }
  grow();
  return list;
}

function search() {
  const wanted = $("search").value.trim().toLowerCase();
  const matches = ({ id, text, intent }) => id.toLowerCase() === wanted || `${text} ${intent}`.toLowerCase().includes(wanted);
  const listed = messages.filter(FILTERS[$("filter").value]).filter(matches);
  const describe = (message) => `${message.intent ?? message.answer} · ${message.escalate ? "to a person" : "automated"}`;
  $("found").replaceChildren(h("small", `${count(listed.length)} of ${count(messages.length)}`), messageList(listed, describe));
}

function openCell(intent, predicted) {
  const listed = messages.filter((message) => message.intent === intent && intentOf(message) === predicted);
  $("cell").replaceChildren(
    h("p", "Labelled ", h("b", intent), ", and the agent said ", h("b", predicted), `: ${count(listed.length)}`),
    messageList(listed, (message) => `confidence ${decimal(message.confidence)} · replay`),
    h("p", h("button.link", { onclick: listConfusions }, "Back to the commonest confusions")),
  );
}

/** The matrix's largest cells as buttons, which a keyboard can reach. */
function listConfusions() {
  const cells = about.confusions.map(([intent, predicted, n]) =>
    h("li", h("button.message", { onclick: () => openCell(intent, predicted) }, h("b", count(n)), ` ${intent} → ${predicted}`)),
  );
  $("cell").replaceChildren(h("b", cells.length ? "The commonest confusions" : "No message was confused."), h("ul.messages", cells));
}

/** It adds a step to the history, so that Back returns to where the message was picked. */
function openReplay(id, isFromItsList = false) {
  if (!byId.has(id)) return;
  if (!(isFromItsList && location.hash === "#replay")) history.pushState(null, "", "#replay");
  replay(byId.get(id), 0);
  $("stage").scrollIntoView({ block: "nearest" });
  $("stage").querySelector(".stepper button").focus({ preventScroll: true });
}

document.addEventListener("click", ({ target }) => openReplay(target.closest("[data-replay]")?.dataset.replay, $("found").contains(target)));
document.addEventListener("point", ({ target, detail }) => {
  const { meta } = target.layout;
  if (!meta) return openReplay(detail.customdata);
  openCell(meta.rows[detail.y], meta.columns[detail.x]);
  $("cell").scrollIntoView({ block: "nearest" });
});
$("filter").append(...Object.keys(FILTERS).map((name) => h("option", name)));
$("filter").oninput = $("search").oninput = search;
search();
listConfusions();

