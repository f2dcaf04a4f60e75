// Label: one message at a time, by keyboard. Nothing that a model thinks of it ever reaches this page.
import { answerPicker } from "../answer_picker.js";
import { button, conversation, empty, key } from "../components.js";
import { fill, h } from "../dom.js";
import { intentPicker } from "../intent_picker.js";
import { queuePage } from "../queue.js";

// Their rows come from queues/labels.py.
const QUEUES = new Map([
  ["sample", ["Sample", "Messages drawn from the history.", "A run learns from your labels, and draws the sample. Live traffic has more, once messages arrive."]],
  ["informative", ["Most useful", "Messages that would teach the model most. They do not count as traffic.", "A run learns from your labels, and picks the next messages."]],
  ["second", ["Second pass", "Messages that somebody else labelled. You do not see their answer, and yours does not replace it.", "This queue holds other people's labels that have no second opinion yet."]],
  ["reread", ["Reread", "Doubted labels, with random ones mixed in. You answer afresh, and your answer replaces the label.", "A run audits the labels and fills this queue. Any other label can be changed under Find."]],
  ["live", ["Live traffic", "Messages drawn at random from the audit log.", "Messages show here once the triage API or the desk has answered some."]],
  ["find", ["Find", "Pick any labelled message to answer it afresh. Your answer replaces the label."]],
]);

function workspace({ api, link }, { intents, has_answers }, { save, status, controls }) {
  if (!intents.length && !has_answers) {
    const advice = "A label says which intent a message has, and this brand has none yet.";
    return { instead: empty("Name the intents first", advice, link("intents", "Name intents", ".primary")) };
  }
  const [picker, answers, shown] = [intentPicker(intents), answerPicker(api, status), h("div.message", { "aria-live": "polite" })];
  let entry = null;

  function label(should_escalate, intent = picker.chosen()) {
    if (intents.length && !intent) return status.say("Choose an intent first.", "warn");
    return save({ entry, intent, answers: answers.chosen(), should_escalate });
  }
  const noIntent = () => intents.length > 0 && label(true, "out_of_scope");
  return {
    element: h(
      "div.workspace",
      h("section.card.reading", shown),
      h("div.stack.pickers", intents.length > 0 && picker.element, has_answers && answers.element),
      h(
        "section.card.answers",
        h("h2", "Must a person answer this?"),
        h(
          "div.choices",
          button(["Yes", key("Y")], () => label(true), ".primary"),
          button(["No", key("N")], () => label(false), ".primary"),
          button(["Not sure", key("Enter")], () => label(null)),
        ),
        h(
          "div.row.spread",
          h("div.row", intents.length > 0 && button(["No intent fits", key("X")], noIntent), controls.skip, controls.undo),
          h("small.keys", "Choose by number or ", h("kbd", "↑"), h("kbd", "↓"), ", search with ", h("kbd", "/")),
        ),
      ),
    ),
    show(message) {
      entry = message.entry;
      picker.reset();
      answers.reset();
      fill(shown, conversation(message));
    },
    keys: () => [
      ["y", () => label(true)],
      ["n", () => label(false)],
      ["Enter", () => label(null)],
      ["x", noIntent],
      ["a", answers.search],
      ["/", picker.search],
      ["ArrowDown", () => picker.move(1)],
      ["ArrowUp", () => picker.move(-1)],
      ...[..."123456789"].map((digit) => [digit, () => picker.digit(digit)]),
    ],
  };
}

const lead = "Choose the intent, then say whether a person must answer.";
export default queuePage({ title: "Label", lead, route: "labels", queues: QUEUES, workspace });
