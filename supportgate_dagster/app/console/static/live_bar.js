// The bar above every page of a brand: what is live, and the off switch.
import { call, may, newestOnly, reload } from "./api.js";
import { badge, button, notice, prose, statusLine } from "./components.js";
import { confirmChange } from "./confirm_change.js";
import { fill, h } from "./dom.js";

const LIVE_POLL_MS = 20_000;

/** It needs nothing of the page below it, so the switch is there however broken the brand is. */
export function liveBar(brand, signal) {
  const [state, notes, status] = [h("div.switch"), h("div.stack"), statusLine()];
  const url = (path) => `/api/brands/${brand}/${path}`;
  const start = newestOnly();
  let shown = null;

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

  const timer = setInterval(() => document.hidden || refresh(), LIVE_POLL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  for (const name of ["hashchange", "focus", "livechanged"]) window.addEventListener(name, refresh, { signal });
  drawUnknown("Reading what is live…");
  refresh();
  return [state, h("div.live-notes", notes, status.element)];
}
