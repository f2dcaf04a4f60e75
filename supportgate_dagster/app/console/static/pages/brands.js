// The front page: every brand and where it stands. With none yet, it is the form for the first.
import { brandApi, may, session } from "../api.js";
import { badge, empty, heading, prose } from "../components.js";
import { fill, h } from "../dom.js";
import files from "./files.js";

function brandCard(name) {
  const [state, summary] = [h("span"), h("div.bars", h("p.muted", "Reading…"))];
  function show({ live, sending, next }) {
    fill(state, session.only_logs.includes(name) ? badge("A bot's log") : badge(live.in_console.label, live.tone));
    fill(summary, h("p", sending.title), h("p.muted", `Next: ${next.title}`));
  }
  brandApi(name).get("overview").then(show, (error) => fill(summary, h("p", prose(error.message))));
  return h("a.card.brand", { href: `#/${name}/overview` }, h("div.row.spread", h("h2", name), state), summary);
}

export function brands(names, isAdding, signal) {
  if (may("admin") && (isAdding || !names.length)) return files({ signal });
  const add = may("admin") && h("a.button", { href: "#//files" }, "Add a brand");
  return [
    heading("Brands", "Which messages may the agent answer without a person, and how sure are we?", add),
    names.length ? h("div.tiles", names.map(brandCard)) : empty("There is no brand yet", "An administrator can add one here."),
  ];
}
