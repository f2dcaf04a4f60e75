// The dialog in which an answer is written, edited or approved.
import { button, checkbox, field, notice, select, statusLine } from "./components.js";
import { count, h } from "./dom.js";
import { openDialog } from "./form_dialog.js";

/** What a save sends of a row that the server gave. */
export const saved = ({ id, version, title, text, url, intent, language, valid_until, macro }) => ({ id, version, title, text, url, intent, language, valid_until, macro });

/** Customers' and reviewers' words are shown as they are, so this is no `notice`, which reads backticks. */
export const warning = (text) => h("p.notice.warn", text);

function standing({ state, valid_until }) {
  if (state === "expired") return notice(`It expired after ${valid_until}. To use it again, clear that date or choose a later one.`, "warn");
  return state && state !== "dismissed" && notice(`This is not in use (${state}). Saving it approves it for customers.`, "warn");
}

/**
 * `messages` are those that it is being written for, and `save` is also given the keys of those that were unticked.
 * `beside` is a caption and another text to write from.
 */
export function editAnswer(answer, { heading, intents, save, messages = [], beside }) {
  const status = statusLine();
  const title = h("input", { value: answer.title ?? "", required: true, maxlength: 500, dir: "auto", autofocus: !answer.title });
  const text = h("textarea", { value: answer.text ?? "", required: true, rows: 8, dir: "auto", autofocus: !!answer.title });
  const url = h("input", { type: "url", value: answer.url ?? "" });
  const names = [...new Set([...intents, answer.intent].filter(Boolean))];
  const named = (name) => [name, intents.length && !intents.includes(name) ? `${name} (no longer an intent)` : name];
  const intent = select([["", "Any"], ...names.map(named)], { value: answer.intent ?? "" });
  const until = h("input", { type: "date", value: answer.valid_until ?? "" });
  const whole = checkbox("A ready reply: send it whole, without a link", { checked: answer.macro });
  const ticks = messages.map((message) => checkbox(h("span", { dir: "auto" }, message.text), { checked: true, value: message.key }));
  const onsubmit = (event) => {
    event.preventDefault();
    const fields = { title: title.value, text: text.value, url: url.value || null, intent: intent.value || null, valid_until: until.value || null };
    const unticked = ticks.filter(({ control }) => !control.checked).map(({ control }) => control.value);
    status.run(async () => {
      await save({ ...saved(answer), ...fields, macro: whole.control.checked }, unticked);
      dialog.close();
    });
  };
  const form = h(
    "form.card.answer-editor",
    { onsubmit, onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit() },
    h("h2", heading),
    standing(answer),
    answer.warnings?.map(warning),
    answer.imported_from && h("small", `It comes from ${answer.imported_from}, which stays as it is. Your version is used until that is updated with a later date.`),
    field("Title", title, "Best written as the question that customers ask."),
    field("Answer", text, "Markdown. {{first_name | default: \"there\"}} is filled in; any other variable sends it to a person."),
    beside && h("details", { open: true }, h("summary", beside[0]), h("p.beside", { dir: "auto" }, beside[1])),
    ticks.length > 0 && h("details", { open: true }, h("summary", `Written for ${count(ticks.length, "message")}. Untick any that it does not answer.`), h("div.written-for", ticks)),
    field("Link", url),
    h("div.row", field("Only for the intent", intent), field("Valid until", until)),
    whole,
    h("div.stack.finish", status.element, h("div.row", h("button.primary", "Save"), button("Cancel", () => dialog.leave()), h("small.keys", h("kbd", "Ctrl"), " + ", h("kbd", "Enter")))),
  );
  const dialog = openDialog(heading, form);
}
