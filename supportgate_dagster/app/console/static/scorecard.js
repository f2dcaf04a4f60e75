// The scorecard that `supportgate run` prints, with its tables laid out as tables.
import { fill, h } from "./dom.js";
import { badge, notice, prose } from "./components.js";

const TONES = new Map([
  ["passed", "good"],
  ["better", "good"],
  ["failed", "bad"],
  ["worse", "bad"],
  ["not evaluated", "bad"],
  ["warning", "warn"],
]);

function cell(text) {
  const tone = TONES.get(text.toLowerCase());
  return h("td", tone ? badge(text.toLowerCase(), tone) : prose(text));
}

function section({ title, header, rows, sentences, quoted }) {
  const table = h(
    quoted ? "table.quoted" : header.length ? "table.figures" : "table.list",
    header.length > 0 && h("thead", h("tr", header.map((name) => h(name ? "th" : "td", name)))),
    h("tbody", rows.map((row) => h("tr", row.map(quoted ? (text) => h("td.text", text) : cell)))),
  );
  return h(
    "section.stack",
    h("h2", title),
    rows.length > 0 && h("div.scroll", { tabindex: 0, role: "group", "aria-label": title }, table),
    sentences.map((sentence) => h("p.muted", prose(sentence))),
  );
}

/** It fills itself in, so that a build that cannot be read takes no other part of the page with it. */
export function scorecard(api, wanted = () => true) {
  const element = h("div.scorecard");
  api.get("scorecard").then(
    (sections) => fill(element, sections.filter(wanted).map(section)),
    (error) => fill(element, notice(error.message, "bad")),
  );
  return element;
}
