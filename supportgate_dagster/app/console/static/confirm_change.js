// Asks before anything live is changed: it says what will happen, and takes the name to record it under.
import { reload } from "./api.js";
import { button, field, statusLine } from "./components.js";
import { h } from "./dom.js";

export const nameInput = () => h("input", { required: true, maxlength: 80, pattern: ".*\\S.*", autocomplete: "name", value: localStorage.getItem("name") ?? "" });
export const nameField = (input) => field("Your name", input, "The change is recorded under it.");

/** `change(by)` makes the call. The page is then shown anew, unless somebody may be typing on it. */
export function confirmChange(title, consequences, label, change) {
  const [status, name, submit] = [statusLine(), nameInput(), h("button.primary", label)];
  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    if (await status.run(() => change(name.value))) {
      localStorage.setItem("name", name.value.trim());
      dialog.close();
      if (document.querySelector("main [data-renews]")) reload();
    }
    submit.disabled = false;
  }
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h(
      "form.card",
      { onsubmit },
      h("h2", title),
      h("ul.consequences", consequences.filter(Boolean).map((text) => h("li", text))),
      nameField(name),
      status.element,
      h("div.row", submit, button("Cancel", () => dialog.close())),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
