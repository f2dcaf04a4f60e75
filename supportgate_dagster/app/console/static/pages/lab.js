// Policy lab: move the thresholds over the labelled messages, and save them.
import { latest } from "../api.js";
import { capital, count, decimal, fill, h, percent, words } from "../dom.js";
import { barRow, button, card, checkbox, heading, notice, runButton, select, slider, stat, statusLine } from "../components.js";
import { whatIf } from "./what_if.js";

const WARNING =
  "Thresholds chosen here are not certified. You are fitting them to these very labels, so expect new messages to fare worse than the figures say.";

const SENDING = [["false", "Shadow mode: send nothing"], ["earned", "Only with a go"], ["always", "Always: people check every reply"]];

/** The controls of `[policy]`, which write into `policy` and then call `changed`. */
function controls(policy, resolved, replies, changed) {
  const element = h("div.stack");
  const set = (key, format = Number) => (value) => {
    policy[key] = format(value);
    changed();
  };
  const mode = (key, label, value, options, start) =>
    select(options, {
      value,
      id: `${key}-mode`,
      "aria-label": label,
      onchange: ({ target }) => {
        policy[key] = start(target.value);
        draw();
        document.getElementById(target.id).focus();
        changed();
      },
    });
  const rounded = (value, otherwise) => Number((value ?? otherwise).toFixed(2));

  function draw() {
    const risk = typeof policy.max_risk === "number" ? "number" : policy.max_risk;
    const percentile = typeof policy.min_similarity === "string";
    const riskModes = [["cost", "From the cost of a miss"], ["number", "A fixed number"], ["certified", "Certified on reserved labels"]];
    const fitModes = [["auto", "Fit: chosen from the teaching reviews"], ["number", "Fit: a fixed number"]];
    const similarityModes = [["percentile", "A percentile of the history"], ["number", "A fixed number"]];
    fill(
      element,
      h("h3", "Risk"),
      mode("max_risk", "How the risk limit is set", risk, riskModes, (to) => (to === "number" ? rounded(resolved().max_risk, 0) : to)),
      risk === "number" && slider("Highest risk", policy.max_risk, {}, set("max_risk")),
      risk === "certified" && slider("Highest unsafe rate", policy.max_unsafe_rate, { min: 0.01, max: 0.5, show: percent }, set("max_unsafe_rate")),
      slider("Cost of a miss, in needless escalations", policy.missed_cost, { min: 0.5, max: 20, step: 0.5, show: String }, set("missed_cost")),
      h("h3", "Confidence"),
      slider("Lowest confidence", policy.min_confidence, {}, set("min_confidence")),
      replies && [
        h("h3", "Evidence"),
        mode("min_similarity", "How the similarity floor is set", percentile ? "percentile" : "number", similarityModes, (to) =>
          to === "number" ? rounded(resolved().min_similarity, 0.5) : "p10",
        ),
        percentile
          ? slider("Lowest similarity", Number(policy.min_similarity.slice(1)), { max: 100, step: 1, show: (p) => `p${p}` }, set("min_similarity", (p) => `p${p}`))
          : slider("Lowest similarity", policy.min_similarity, {}, set("min_similarity")),
      ],
      replies && policy.min_fit !== false && [
        mode("min_fit", "How the fit's threshold is set", policy.min_fit === "auto" ? "auto" : "number", fitModes, (to) => (to === "number" ? rounded(resolved().min_fit, 0.5) : to)),
        policy.min_fit !== "auto" && slider("Lowest fit of the draft", policy.min_fit, {}, set("min_fit")),
      ],
      h("h3", "Sending"),
      mode("auto_send", "When replies are sent", String(policy.auto_send), SENDING, (to) => to !== "false" && to),
    );
  }
  return { element, draw };
}

// Why replies that pass the rules would not go out, by the server's `sending`.
const UNSENT = {
  shadow_mode: "In shadow mode nothing is sent. The figures are about the replies that would pass the rules.",
  failed_gate: "A version that fails a gate is not released, so these thresholds would send nothing.",
  no_go_yet: "These thresholds send nothing until their version has a go. The figures are about the replies that would pass the rules.",
};

function effects({ outcome, policy, certificate, warnings, gates, sending }, saved) {
  const failing = gates.map((gate) => notice(gate, "bad"));
  const notes = [certificate && notice(certificate.detail), warnings.map((warning) => notice(warning))];
  if (!outcome) return [failing, notice("There is no labelled training message to try these on. Calibration and test rows are never used for choosing."), notes];
  const tile = (label, show, note) => {
    const [now, before] = [show(outcome), show(saved.outcome ?? outcome)];
    return stat(label, now, [note, h("span.was", now === before ? "as saved" : `saved: ${before}`)]);
  };
  const interval = ({ low, high }) => (low == null ? "none passes" : `95%: ${percent(low)} to ${percent(high)}`);
  const rule = ({ rule, decided }) => barRow(capital(words(rule)), decided / outcome.messages, decided.toLocaleString("en"));
  const leftOut = outcome.held_out ? ` ${count(outcome.held_out, "calibration or test row")} stay out of it.` : "";
  return [
    failing,
    UNSENT[sending] && notice(UNSENT[sending]),
    h(
      "div.stats.outcomes",
      tile(sending === "sent" ? "Automated" : "Would pass, but not be sent", ({ auto_rate }) => percent(auto_rate.value, 1), interval(outcome.auto_rate)),
      tile("Unsafe, of those", ({ unsafe_rate }) => percent(unsafe_rate.value, 1), interval(outcome.unsafe_rate)),
      tile("Missed", ({ missed }) => missed.toLocaleString("en"), "passed, but unsafe"),
      tile("Needless", ({ needless }) => needless.toLocaleString("en"), "held, but safe"),
      tile("Cost", ({ cost }) => decimal(cost), "for a message"),
    ),
    card(
      "Which rule hands a message to a person",
      h("div.bars", outcome.rules.filter(({ decided }) => decided > 0).map(rule)),
      h(
        "small",
        `Over ${count(outcome.messages, "labelled message")}, each answered by a model that never saw its label.${leftOut} `,
        policy.max_risk != null && `The risk limit is ${decimal(policy.max_risk)}. `,
        policy.min_similarity != null && `The similarity floor is ${decimal(policy.min_similarity)}.`,
      ),
    ),
    notes,
  ];
}

export default async function lab({ api }) {
  const page = await api.get("lab");
  const [status, shown] = [statusLine(), h("div.stack")];
  const policy = { ...page.policy };
  const randomOnly = checkbox("Only messages drawn at random, which stand for real traffic", { onchange: () => refresh({ anew: true }) });
  const preview = (of, random_only = randomOnly.control.checked) => api.post("lab/preview", { policy: of, random_only });
  const changes = () => Object.fromEntries(Object.entries(policy).filter(([key, value]) => value !== saved[key]));
  const message = whatIf(api, page, policy);
  let { policy: saved, version } = page;
  let before = await preview(saved);
  let now = before;
  let outdated = false; // whether `before` must be asked for again

  const update = latest(() =>
    status.run(async () => {
      if (outdated) {
        outdated = false;
        before = await preview(saved);
      }
      now = await preview(policy);
      fill(shown, effects(now, before));
    }),
  );
  function refresh({ anew = false } = {}) {
    outdated ||= anew;
    saveButton.disabled = resetButton.disabled = !Object.keys(changes()).length;
    status.say();
    message.refresh();
    return update();
  }
  const panel = controls(policy, () => now.policy, page.replies, refresh);
  const adopt = (values) => {
    Object.assign(policy, (saved = values));
    panel.draw();
    return refresh({ anew: true });
  };
  const save = () =>
    status.run(async () => {
      const wanted = { ...policy };
      // Nothing may stand between a person and shadow mode.
      const { gates } = wanted.auto_send === false ? { gates: [] } : await preview(wanted, false);
      if (gates.length && !confirm(`${gates.join("\n").replaceAll("`", "")}\n\nA run would then release nothing. Save all the same?`)) return;
      const result = await api.post("lab/save", { policy: wanted, version }).finally(() => {
        window.dispatchEvent(new Event("livechanged"));
      });
      version = result.version;
      await adopt(result.policy);
      const stopped = wanted.auto_send === false ? " Nothing is sent from now on." : "";
      status.say(`Saved.${stopped} The release keeps its thresholds until a run takes these through the gates.`, "good");
      status.element.append(runButton());
    });
  const saveButton = button("Save", save, ".primary");
  const resetButton = button("Reset", () => adopt(saved));
  saveButton.disabled = resetButton.disabled = true;
  panel.draw();
  fill(shown, effects(now, before));
  return [
    heading("Policy lab", "See what other thresholds would do, with the latest build. Nothing changes until you save."),
    page.stale && h("div.notice.bad.row.spread", { "data-renews": true }, h("p", `These figures are from an outdated build, so a run will give others: ${page.stale}.`), runButton()),
    notice(WARNING, "warn"),
    h("div.lab", card("Thresholds", panel.element, h("div.row", saveButton, resetButton), status.element), h("div.stack", shown, randomOnly)),
    page.intents.length > 0 && message.element,
  ];
}
