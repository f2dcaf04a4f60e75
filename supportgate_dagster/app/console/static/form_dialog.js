// A dialog. Around a form, it does not let go of what was typed without asking.
import { h } from "./dom.js";

/** It stands outside the page, so a page that is renewed after a run leaves it open. */
export function openDialog(label, form) {
  const typed = () => JSON.stringify([...(form.elements ?? [])].map(({ value, checked }) => [value, checked]));
  const atFirst = typed();
  const open = new AbortController();
  const leave = () => (typed() === atFirst || confirm("Discard what you have written?")) && dialog.close();
  const ask = (event) => {
    event.preventDefault();
    leave();
  };
  const onclose = () => {
    open.abort();
    dialog.remove();
  };
  const dialog = h("dialog", { onclose, oncancel: ask, "aria-label": label }, form);
  const { signal } = open;
  // A browser lets a page refuse `cancel` only once, so the key itself is caught.
  document.addEventListener("keydown", (event) => event.key === "Escape" && ask(event), { signal });
  window.addEventListener("beforeunload", (event) => typed() !== atFirst && event.preventDefault(), { signal });
  window.addEventListener("signedout", () => dialog.close(), { signal });
  document.body.appendChild(dialog).showModal();
  return { leave, close: () => dialog.close() };
}
