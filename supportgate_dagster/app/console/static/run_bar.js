// Follows a brand's runs, whether a button or the server started them.
import { brandApi, reload } from "./api.js";
import { bar, button, prose, statusLine } from "./components.js";
import { fill, h } from "./dom.js";

const POLL_MS = { running: 1000, idle: 3000 };
const ENDINGS = { 0: ["The run has finished.", "good"], 1: ["The run has finished, and a check failed. The Overview has the remedy.", "warn"] };

function underWay({ step, steps, seconds }) {
  const doing = step ? `Step ${step} of ${steps}` : "Starting";
  return h("div.run", h("b", "Updating"), bar(steps ? step / (steps + 1) : 0), h("small", `${doing} · ${seconds} s`));
}

function ended({ exit_code, errors, lines }, dismiss) {
  const [text, tone] = ENDINGS[exit_code] ?? ["The run failed.", "bad"];
  return h(
    `div.notice.${tone}`,
    h("div.row.spread", h("b", text), button("Dismiss", dismiss, ".link")),
    h("details", h("summary", "Details"), errors.map((error) => h("p", prose(error))), h("pre", lines.join("\n"))),
  );
}

/** A run that started by itself moves nothing on a page where somebody is reading or typing. */
export function runBar(brand, signal) {
  const [api, shown, status] = [brandApi(brand), h("div.stack", { "aria-live": "polite" }), statusLine()];
  const line = document.getElementById("run-line");
  let [known, timer] = [undefined, null];

  function show({ run }) {
    if (signal.aborted) return;
    const [isRunning, state] = [run?.exit_code === null, run && `${run.id} ${run.exit_code}`];
    const isNews = known !== undefined && state !== known;
    const isIdlePage = document.querySelector("main .empty, main [data-renews]");
    known = state;
    fill(line, isRunning && bar((run.step + 1) / (run.steps + 2)));
    if (isRunning) fill(shown, (isIdlePage || !run.automatic) && underWay(run));
    else if (isNews) fill(shown, run && (!run.automatic || (isIdlePage && !ENDINGS[run.exit_code])) && ended(run, () => fill(shown)));
    if (isNews && !isRunning) window.dispatchEvent(new Event("livechanged"));
    // The Overview says whether a run is under way, and may have been drawn just before one began or ended.
    const step = document.querySelector("main:not([aria-busy]) .next");
    if ((step && step.matches(".working") !== isRunning) || (isNews && isIdlePage && !isRunning)) reload();
    again(isRunning ? POLL_MS.running : POLL_MS.idle);
  }
  function again(delay) {
    clearTimeout(timer);
    if (!signal.aborted) timer = setTimeout(look, delay);
  }
  const look = () => (document.hidden ? again(POLL_MS.idle) : api.get("run").then(show, () => again(POLL_MS.idle)));

  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    fill(line);
  });
  window.addEventListener("startrun", () => status.run(async () => show(await api.post("run", {}))), { signal });
  window.addEventListener("hashchange", look, { signal });
  look();
  return [status.element, shown];
}
