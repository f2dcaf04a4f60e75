// Rate: one unnamed reply at a time, on the rubric that the judge uses.
import { capital, fill, h, onKeys } from "../dom.js";
import { badge, bubble, button, conversation, empty, heading, key, runButton, statusLine, withName } from "../components.js";

const LEAD = "Replies from every system, shuffled and unnamed. Your ratings show how far the judge can be trusted.";

function scale(dimension, anchors, onchange) {
  const level = ([score, anchor]) =>
    h("label.level", h("input", { type: "radio", name: dimension, value: score, onchange }), h("b", score), h("small", anchor));
  return h("fieldset.scale", { name: dimension }, h("legend", capital(dimension)), h("div.levels", Object.entries(anchors).map(level)));
}

function shownReply({ text, context, reply, evidence }) {
  const exchange = (past) => h("li", h("div.conversation", bubble("customer", past.text), bubble("agent", past.reply)));
  return [
    conversation({ text, context }),
    h("div.conversation", bubble("agent", reply, "The reply to rate", ".current")),
    evidence.length > 0 &&
      h("details", { open: matchMedia("(min-width: 861px)").matches }, h("summary", "How the brand answered similar messages"), h("ol.exchanges", evidence.map(exchange))),
  ];
}

async function rating({ api, link, signal }, name, who) {
  const { rubric } = await api.get("ratings");
  const status = statusLine();
  const [left, body, shown] = [h("span"), h("div"), h("section.card", { "aria-live": "polite" })];
  const scales = Object.entries(rubric).map(([dimension, anchors], index) => scale(dimension, anchors, () => activate(index + 1)));
  let active = 0;
  let reply = null;
  let busy = false;

  function activate(index) {
    active = Math.max(0, Math.min(index, scales.length - 1));
    scales.forEach((element, position) => element.classList.toggle("active", position === active));
    if (active > 0) scales[active].scrollIntoView({ block: "nearest" });
  }

  async function next() {
    reply = null;
    const turn = await api.post("ratings/next", { name });
    reply = turn.reply;
    fill(left, badge(`${turn.rated.toLocaleString("en")} rated · ${turn.left.toLocaleString("en")} left`));
    if (!reply) {
      const advice = "A run collects replies to the labelled messages, and checks the judge against your ratings. A brand needs labels, and a history or a system's answers.";
      return fill(body, empty("No reply to rate", advice, runButton(), link("overview", "Overview")));
    }
    fill(shown, shownReply(reply));
    form.reset();
    activate(0);
    if (!workspace.isConnected) fill(body, workspace);
    window.scrollTo(0, 0);
  }

  async function save() {
    const scores = Object.fromEntries([...new FormData(form)].map(([dimension, score]) => [dimension, Number(score)]));
    const missing = scales.findIndex((element) => !(element.name in scores));
    if (missing >= 0) {
      activate(missing);
      return status.say(`Give ${scales[missing].name} a score first.`, "warn");
    }
    if (busy) return;
    busy = true;
    await status.run(async () => {
      let outcome = ["Saved.", "good"];
      try {
        if (reply) await api.post("ratings", { name, reply_id: reply.reply_id, scores });
      } catch (error) {
        if (error.status !== 409) throw error;
        outcome = [`Not saved. ${error.message}`, "warn"]; // no retry would change that, so go on
      }
      await next();
      status.say(...outcome);
    });
    busy = false;
  }

  const hints = h("small.keys", h("kbd", "1"), " to ", h("kbd", "5"), " scores the marked row; ", h("kbd", "↑"), h("kbd", "↓"), " move");
  const form = h(
    "form.card.scales",
    { onsubmit: (event) => event.preventDefault() },
    scales,
    h("div.stack.save", status.element, h("div.row.spread", button(["Save and next", key("Enter")], save, ".primary"), hints)),
  );
  const workspace = h("div.rating", shown, form);
  await next();
  onKeys(signal, (pressed) => {
    if (!workspace.isConnected) return false;
    if (pressed === "Enter") return save();
    if (pressed === "ArrowDown" || pressed === "ArrowUp") return activate(active + (pressed === "ArrowDown" ? 1 : -1));
    if (!/^[1-5]$/.test(pressed)) return false;
    scales[active].elements[Number(pressed) - 1].checked = true;
    return activate(active + 1);
  });
  return [heading("Rate", LEAD, left, who), body];
}

export default (page) => withName("Rate", LEAD, (name, who) => rating(page, name, who));
