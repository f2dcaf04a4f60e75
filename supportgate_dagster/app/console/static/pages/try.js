// Try it: one message through classify, retrieve, draft and decide.
import { newestOnly } from "../api.js";
import { decimal, fill, h, percent } from "../dom.js";
import { badge, barRow, bubble, button, field, heading, ruleResults, notice, sampleButtons, select, statusLine, webLink } from "../components.js";
import { scorecard } from "../scorecard.js";

/** A probability never rounds to certainty. */
const chance = (value) => (value == null ? "n/a" : value < 0.01 ? "<1%" : value > 0.99 ? ">99%" : percent(value));

const stage = (number, title, milliseconds, ...body) =>
  h(
    "section.card.stage",
    h("div.row.spread", h("h2", h("span.number", number), title), milliseconds >= 0.5 && h("small", `${Math.round(milliseconds)} ms`)),
    body,
  );

function classified({ answer, likely, milliseconds }) {
  return stage(
    1,
    "Classify",
    milliseconds.classify,
    h("p.big", answer.intent ?? "No intent"),
    answer.confidence != null && h("p.muted", `${chance(answer.confidence)} confident; ${chance(answer.risk)} risk that an automatic answer is unsafe.`),
    h("div.bars", likely.map(([intent, probability]) => barRow(intent, probability, chance(probability)))),
  );
}

function retrieved({ answer, answer: { cites }, milliseconds, replies }) {
  const exchange = ({ conversation_id, text, reply, similarity }) =>
    h(
      "li",
      h(
        "div.row.spread",
        h("small", `Conversation ${conversation_id} · similarity ${decimal(similarity)}`),
        cites.includes(conversation_id) && badge("Cited", "good"),
      ),
      h("div.conversation", bubble("customer", text), bubble("agent", reply)),
    );
  const nothing = replies ? "No approved answer or past exchange was found." : "This brand has no answers and no history, so the agent only routes.";
  const approved = ({ id, title, url, score }) => h("li", h("div.row.spread", h("span", { dir: "auto" }, webLink(url, title || id), " ", h("small", `match ${decimal(score)}`)), id === answer.answer_id && badge("Used", "good")));
  const listed = [answer.answers.map(approved), answer.evidence.map(exchange)].flat();
  const found = listed.length ? h("ol.exchanges", listed) : h("p.muted", nothing);
  return stage(2, "Retrieve", replies ? milliseconds.retrieve : null, found);
}

/** How well the evidence bears the draft out, and each sentence that it does not. */
function supported({ source, support, unsupported }) {
  const isApproved = source === "answer" && support === 1;
  const sentence = ({ sentence, reason }) => h("li.notice.bad", h("q", { dir: "auto" }, sentence), h("br"), reason);
  return [
    support != null && h("small", isApproved ? "Support: it is approved text, word for word." : `Support, the chance that the evidence bears out all of it: ${chance(support)}.`),
    unsupported.length > 0 && [h("h3", "Not supported"), h("ul.stack.unsupported-sentences", unsupported.map(sentence))],
  ];
}

function drafted({ answer, answer: { cites }, milliseconds, replies }) {
  const used = answer.answers.find(({ id }) => id === answer.answer_id);
  const origin = used ? ["From the approved answer ", webLink(used.url, used.title || used.id)] : cites.length > 0 && `Cites conversation ${cites.join(", ")}`;
  const draft = answer.draft
    ? [bubble("agent", answer.draft, "Draft", ".current"), h("small", origin), h("small", `The chance that it answers the message: ${chance(answer.fit)}.`), supported(answer)]
    : h("p.muted", replies ? "The agent has no draft to offer." : "There is nothing to draft from.");
  return stage(3, "Draft", replies ? milliseconds.draft : null, draft);
}

function turnEditor({ role, text }) {
  const row = h(
    "div.turn",
    select([["customer", "Customer"], ["agent", "Agent"]], { value: role, "aria-label": "Who spoke" }),
    h("textarea", { rows: 1, value: text, "aria-label": "Earlier turn" }),
    button("Remove", () => row.remove(), ".link"),
  );
  return row;
}

export default async function tryIt({ brand, api }) {
  const { source, samples } = await api.get("try");
  const status = statusLine();
  const result = h("div.stack.result");
  const turns = h("div.turns");
  const text = h("textarea", { rows: 3, maxlength: 20000, required: true, autofocus: true, dir: "auto" });
  const submit = h("button.primary", "Triage");
  const ask = newestOnly();

  async function triage(event) {
    event.preventDefault();
    const context = [...turns.children].map(({ children: [role, said] }) => ({ role: role.value, text: said.value }));
    const isNewest = ask();
    status.say("Working. The first answer also loads the models.");
    fill(result);
    await status.run(async () => {
      const trace = await api.post("try", { text: text.value, context }).catch((error) => {
        if (isNewest()) throw error;
      });
      if (!isNewest()) return;
      status.say();
      fill(
        result,
        h("div.columns", h("div.stack", classified(trace), retrieved(trace)), h("div.stack", drafted(trace), stage(4, "Decide", null, ruleResults(trace.decision)))),
        h("details", h("summary", "Details"), h("small", `Answered by ${trace.source} ${trace.id}.`)),
      );
      result.scrollIntoView({ block: "nearest" });
    });
  }

  function pick(sample) {
    text.value = sample.text;
    fill(turns, sample.context.map(turnEditor));
    form.requestSubmit();
  }

  const form = h(
    "form.card",
    { onsubmit: triage, onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit() },
    turns,
    field("Customer's message", text),
    h(
      "div.row",
      submit,
      button("Add an earlier turn", () => turns.append(turnEditor({ role: turns.children.length % 2 ? "agent" : "customer", text: "" }))),
      h("small.keys", h("kbd", "Ctrl"), " + ", h("kbd", "Enter")),
    ),
    samples.length > 0 && [
      h("small", "Or pick a labelled message. The agent may have learned from it, so a new one is a fairer test."),
      sampleButtons(samples, pick),
    ],
  );
  return [
    heading("Try it", "See what the agent would do with a message, stage by stage.", source === "release" ? badge("The live version") : badge("Candidate", "warn")),
    source === "candidate" &&
      notice(`${brand} has no release, so the latest build answers here, whatever its gates said. The API waits for a release.`, "warn"),
    form,
    status.element,
    result,
    h("details.card", h("summary", "Scorecard of the latest build"), scorecard(api)),
  ];
}
