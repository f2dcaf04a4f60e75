// Intents: name and merge the history's clusters, and edit what intents.toml holds.
import { count, fill, h, oneLine, percent } from "../dom.js";
import { badge, bar, button, checkbox, field, heading, runButton, statusLine } from "../components.js";
import { openDialog } from "../form_dialog.js";
import { tagsCard } from "../tags.js";

const LEAD = "Clusters only propose. Name those that a person would answer alike.";
const BLANK = { name: "", description: "", sensitive: false, fallback: false, keywords: [], examples: [], labels: 0 };
const KEYWORDS_PER_CLUSTER = 4;

const listed = (text, separator) => text.split(separator).map((item) => item.trim()).filter(Boolean);

/** A dialog for one intent, to which the chosen clusters add their words. */
function editor(intent, clusters, api, done) {
  const status = statusLine();
  const proposed = [...new Set([...intent.keywords, ...clusters.flatMap(({ terms }) => terms.slice(0, KEYWORDS_PER_CLUSTER))])];
  const name = h("input", { value: intent.name, required: true, maxlength: 80, readonly: intent.labels > 0 });
  const description = h("textarea", { value: intent.description, rows: 3 });
  const keywords = h("input", { value: proposed.join(", ") });
  const examples = h("textarea", { value: intent.examples.join("\n"), rows: 3 });
  const sensitive = checkbox("Sensitive: always goes to a person", { checked: intent.sensitive });
  const fallback = checkbox("Fallback: takes what fits no other intent", { checked: intent.fallback });
  const send = (path, body, note) =>
    status.run(async () => {
      await api.post(path, body);
      dialog.close();
      await done(note);
    });
  // A list that was not touched is sent as it came, since an item may itself hold the separator.
  const edited = (control, items, separator) => (control.value === items.join(separator) ? items : listed(control.value, separator[0]));
  const onsubmit = (event) => {
    event.preventDefault();
    const body = {
      name: name.value,
      was: intent.name || null,
      version: intent.version,
      clusters: clusters.map(({ cluster }) => cluster),
      description: description.value.trim(),
      keywords: edited(keywords, proposed, ", "),
      examples: edited(examples, intent.examples, "\n"),
      sensitive: sensitive.control.checked,
      fallback: fallback.control.checked,
    };
    send("intents", body, `Saved ${name.value.trim()}.`);
  };
  const remove = () => confirm(`Remove ${intent.name}?`) && send("intents/remove", { name: intent.name, version: intent.version }, `Removed ${intent.name}.`);
  const form = h(
    "form.card",
    { onsubmit },
    h("h2", intent.name ? "Edit the intent" : "New intent", clusters.length > 0 && `, with ${count(clusters.length, "cluster")}`),
    clusters.slice(0, 4).map(({ examples: [typical] }) => h("small", h("q", { dir: "auto" }, oneLine(typical)))),
    field("Name", name, intent.labels > 0 && `${count(intent.labels, "label")} use this name, so it stays.`),
    field("Description", description, "Labellers read this, and the agent learns from it."),
    field("Keywords", keywords, "Separated by commas."),
    field("Examples", examples, "One a line, in your own words. The agent learns from them."),
    sensitive,
    fallback,
    status.element,
    h(
      "div.row.spread",
      h("div.row", h("button.primary", "Save"), button("Cancel", () => dialog.leave())),
      intent.name && !intent.labels && button("Remove", remove, ".quiet"),
    ),
  );
  const dialog = openDialog("Intent", form);
}

function clusterCard({ cluster, size, share, terms, examples, intents }, largest, onchange) {
  return h(
    "label.card.cluster",
    h(
      "span.row",
      h("input", { type: "checkbox", value: cluster, onchange, "aria-label": `Cluster: ${terms.join(", ")}` }),
      h("b", terms.slice(0, 5).join(" · ") || "No telling words"),
      intents.map((name) => badge(`in ${name}`, "good")),
    ),
    h("span.bar-row", h("small", count(size, "message")), bar(share / largest), h("b", percent(share))),
    examples.slice(0, 3).map((text) => h("q", { dir: "auto" }, oneLine(text))),
  );
}

export default async function intents({ api, link }) {
  const status = statusLine();
  const body = h("div.columns");

  async function show(note) {
    const { intents, clusters, tags } = await api.get("intents");
    const chosen = () => clusters.filter(({ cluster }) => body.querySelector(`.cluster input[value="${cluster}"]`).checked);
    const edit = (intent, from) => editor(intent, from, api, show);
    const target = h("select", { "aria-label": "Intent to merge into" }, intents.map(({ name }, index) => h("option", { value: index }, name)));
    const tally = h("b");
    const actions = h(
      "div.card.actions",
      { hidden: true },
      h("div.row.spread", tally, button("Name as a new intent", () => edit(BLANK, chosen()), ".primary")),
      intents.length > 0 && h("div.merge", h("span", "or merge into"), target, button("Merge", () => edit(intents[target.value], chosen()))),
    );
    const onchange = () => {
      fill(tally, `${count(chosen().length, "cluster")} chosen`);
      actions.hidden = !chosen().length;
    };
    const row = (intent) =>
      h(
        "li",
        h(
          "div",
          h("div.row", h("b", intent.name), intent.sensitive && badge("sensitive", "warn"), intent.fallback && badge("fallback"), intent.labels > 0 && h("small", count(intent.labels, "label"))),
          h("small", intent.description || "No description yet."),
        ),
        h("button.link", { type: "button", onclick: () => edit(intent, []), "aria-label": `Edit ${intent.name}` }, "Edit"),
      );
    fill(
      body,
      h(
        "section.card.named",
        h("div.row.spread", h("h2", count(intents.length, "intent")), button("Add an intent", () => edit(BLANK, []))),
        status.element,
        intents.length
          ? [h("ul.steps", intents.map(row)), h("div.row", link("label", "Label messages"))]
          : h("p.muted", "Tick one cluster, or several that belong together, and give them a name. End with a fallback for everything else."),
      ),
      h(
        "section.stack",
        { "aria-label": "Clusters" },
        clusters.length ? clusters.map((cluster) => clusterCard(cluster, clusters[0].share, onchange)) : h("div.card", h("p.muted", "No clusters yet. With a history, a run finds them."), h("div.row", runButton())),
        actions,
        tagsCard(tags, intents, api),
      ),
    );
    status.say(note, "good");
  }

  await show();
  return [heading("Intents", LEAD), body];
}
