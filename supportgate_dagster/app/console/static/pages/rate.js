// Rate: one unnamed reply at a time, on the rubric that the judge uses.
import { bubble, button, conversation, key } from "../components.js";
import { pastExchanges } from "../conversation.js";
import { capital, fill, h } from "../dom.js";
import { queuePage } from "../queue.js";

const WHEN_EMPTY = "A run collects replies to the labelled messages, and checks the judge against your ratings. A brand needs labels, and a history or a system's answers.";
const QUEUES = new Map([["random", ["Rate", "Your ratings show how far the judge can be trusted.", WHEN_EMPTY]]]);

function scale(dimension, anchors, onchange) {
  const level = ([score, anchor]) =>
    h("label.level", h("input", { type: "radio", name: dimension, value: score, onchange }), h("b", score), h("small", anchor));
  return h("fieldset.scale", { name: dimension }, h("legend", capital(dimension)), h("div.levels", Object.entries(anchors).map(level)));
}

function shownReply({ text, context, reply, evidence }) {
  return [
    conversation({ text, context }),
    h("div.conversation", bubble("agent", reply, "The reply to rate", ".current")),
    evidence.length > 0 &&
      h("details", { open: matchMedia("(min-width: 861px)").matches }, h("summary", "How the brand answered similar messages"), pastExchanges(evidence)),
  ];
}

function workspace(_page, { rubric, rated }, { save, status, controls }) {
  const [shown, count] = [h("section.card", { "aria-live": "polite" }), h("small", `${rated} rated`)];
  const scales = Object.entries(rubric).map(([dimension, anchors], index) => scale(dimension, anchors, () => activate(index + 1)));
  let active = 0;

  function activate(index) {
    active = Math.max(0, Math.min(index, scales.length - 1));
    scales.forEach((element, position) => element.classList.toggle("active", position === active));
    if (active > 0) scales[active].scrollIntoView({ block: "nearest" });
  }
  const score = (level) => () => {
    scales[active].elements[level - 1].checked = true;
    activate(active + 1);
  };
  function rate() {
    const scores = Object.fromEntries([...new FormData(form)].map(([dimension, level]) => [dimension, Number(level)]));
    const missing = scales.findIndex((element) => !(element.name in scores));
    if (missing < 0) return save({ scores });
    activate(missing);
    return status.say(`Give ${scales[missing].name} a score first.`, "warn");
  }

  const hints = h("small.keys", h("kbd", "1"), " to ", h("kbd", "5"), " scores the marked row; ", h("kbd", "↑"), h("kbd", "↓"), " move");
  const buttons = h("div.row.save", button(["Save and next", key("Enter")], rate, ".primary"), controls.skip, controls.undo, count);
  const form = h("form.card.scales", { onsubmit: (event) => event.preventDefault() }, scales, hints, buttons);
  return {
    element: h("div.rating", shown, form),
    progress: (now) => fill(count, `${now.rated} rated`),
    show(reply) {
      fill(shown, shownReply(reply));
      form.reset();
      activate(0);
    },
    keys: () => [
      ["Enter", rate],
      ["ArrowDown", () => activate(active + 1)],
      ["ArrowUp", () => activate(active - 1)],
      ...[1, 2, 3, 4, 5].map((level) => [String(level), score(level)]),
    ],
  };
}

export default queuePage({ title: "Rate", lead: "Replies from every system, shuffled and unnamed.", route: "ratings", queues: QUEUES, workspace });
