// The bar above every page of a brand: what is live, the off switch, and the progress of a run.
import { brandApi, call, may, newestOnly, reload } from "./api.js";
import { badge, bar, button, notice, prose, statusLine } from "./components.js";
import { confirmChange } from "./confirm_change.js";
import { fill, h, words } from "./dom.js";

const LIVE_POLL_MS = 20_000;
const RUN_POLL_MS = 1000;

function runProgress({ exit_code, step, steps, asset, seconds, errors, lines }, dismiss) {
  if (exit_code == null) {
    const doing = asset ? `Step ${step} of ${steps}: ${words(asset)}` : "Starting";
    return h("div.run", h("b", "Running"), bar(steps ? step / (steps + 1) : 0), h("small", `${doing} · ${seconds} s`));
  }
  const [text, tone] = { 0: ["The run has finished.", "good"], 1: ["The run has finished, and a gate stopped the release.", "warn"] }[exit_code] ?? ["The run failed.", "bad"];
  return h(
    `div.notice.${tone}`,
    h("div.row.spread", h("b", text), button("Dismiss", dismiss, ".link")),
    errors.map((error) => h("p", prose(error))),
    h("details", h("summary", "Its log"), h("pre", lines.join("\n"))),
  );
}

/** It needs nothing of the page below it, so the switch is there however broken the brand is. */
export function liveBar(brand, signal) {
  const [state, notes, progress, status] = [h("div.switch"), h("div.stack"), h("div.stack", { "aria-live": "polite" }), statusLine()];
  const url = (path) => `/api/brands/${brand}/${path}`;
  const api = brandApi(brand);
  const start = newestOnly();
  let [shown, isFollowing] = [null, false];

  async function ask(method, path, body) {
    const isNewest = start();
    const live = await call(method, url(path), body);
    if (isNewest() && JSON.stringify(live) !== shown) draw(live);
  }
  const pause = () =>
    status.run(async () => {
      status.say();
      await ask("POST", "pause", { by: localStorage.getItem("name") ?? "someone in the console" });
      if (document.querySelector("main [data-renews]")) reload();
    });
  function resume({ auto_send, has_go }) {
    const outcomes = {
      false: "The agent is in shadow mode, so still nothing is sent.",
      earned: has_go ? "Replies that its go covers reach customers again, wherever sending is on." : "Nothing is sent until the agent has a go.",
      always: `Replies reach customers again${has_go ? "" : ", although the agent has no go"}.`,
    };
    confirmChange("End the pause?", [outcomes[auto_send]], "Resume", (by) => ask("POST", "resume", { by }));
  }
  const pauseButton = () => button("Pause sending", pause, ".danger");

  function draw(live) {
    shown = JSON.stringify(live);
    const control = !live.paused ? pauseButton() : may("admin") && button("Resume", () => resume(live));
    const more = live.pause?.sentence ?? live.senders;
    const { label, headline, warnings } = live.in_console;
    fill(state, h("p", badge(label, live.tone), " ", headline), control);
    fill(notes, more && h("small", more), warnings.map((warning) => notice(warning, live.tone === "bad" ? "bad" : "warn")));
  }
  function drawUnknown(text) {
    shown = null;
    fill(state, h("p.muted", text), pauseButton());
    fill(notes);
  }
  const refresh = () => ask("GET", "live").catch(() => drawUnknown("What is live cannot be read just now."));

  async function follow({ run }) {
    if (isFollowing || !run) return;
    isFollowing = true;
    try {
      while (run?.exit_code === null && !signal.aborted) {
        fill(progress, runProgress(run));
        await new Promise((done) => setTimeout(done, RUN_POLL_MS));
        ({ run } = await api.get("run"));
      }
    } finally {
      isFollowing = false;
      fill(progress);
    }
    if (signal.aborted || !run) return;
    fill(progress, runProgress(run, () => fill(progress)));
    refresh();
    // A page on which somebody is typing or choosing stays as it is.
    if (document.querySelector("main .empty, main [data-renews]")) reload();
  }

  const timer = setInterval(() => document.hidden || refresh(), LIVE_POLL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  for (const name of ["hashchange", "focus", "livechanged"]) window.addEventListener(name, refresh, { signal });
  window.addEventListener("startrun", () => status.run(async () => follow(await api.post("run", {}))), { signal });
  drawUnknown("Reading what is live…");
  refresh();
  api.get("run").then((latest) => latest.run?.exit_code === null && follow(latest)).catch(() => {});
  return [state, h("div.live-notes", notes, status.element, progress)];
}
