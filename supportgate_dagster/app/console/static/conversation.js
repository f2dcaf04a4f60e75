// A conversation as a reviewer reads it: turns, tool calls, doubted sentences, and the articles beside them.
import { badge, bubble, webLink } from "./components.js";
import { fill, h } from "./dom.js";

export const pastExchanges = (exchanges) =>
  h("ol.exchanges", exchanges.map(({ text, reply }) => h("li", h("div.conversation", bubble("customer", text), bubble("agent", reply)))));

function toolCall({ name, arguments: given, result, is_error }) {
  const outcome = is_error ? badge("failed", "bad") : result == null && badge("no result", "warn");
  const summary = h("summary", h("code", name), " ", outcome, " ", h("small", (result ?? "").slice(0, 200)));
  return h("details.call", summary, h("small", "Given"), h("pre", given), h("small", "Returned"), h("pre", result ?? ""));
}

/** An element for each turn, in its place. `caption(role)` names who speaks. */
export const turns = (context, caption, kind = "") =>
  context.map(({ role, text, calls = [] }) =>
    h("div.conversation", text && bubble(role === "customer" ? role : "agent", text, caption(role), kind), calls.map(toolCall)),
  );

/** Marks the doubted sentences of the bubble in `element`. The reasons go below it, so that no word moves. */
export function markDoubts(element, pieces) {
  const doubted = pieces.filter(({ doubts }) => doubts.length);
  if (!doubted.length) return;
  const said = element.querySelector(".bubble");
  fill(said.querySelector("p"), pieces.map(({ text, doubts }) => (doubts.length ? h("mark", text) : text)));
  said.after(h(doubted.length > 1 ? "ol.doubts" : "ul.doubts", { "aria-label": "Why it is marked" }, doubted.map(({ doubts }) => h("li", { dir: "auto" }, doubts.join(" ")))));
}

export const articleTitle = ({ title, url, in_use }) => [webLink(url, title), !in_use && [" ", badge("no longer in use", "warn")]];

export const article = (shown) =>
  h("article", h("h2", { dir: "auto" }, articleTitle(shown)), h("p", { dir: "auto", tabindex: 0 }, shown.text.replace(/^#+ /gm, "")));
