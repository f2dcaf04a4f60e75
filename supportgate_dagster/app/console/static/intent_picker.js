// The Label page's list of intents.
import { badge, key } from "./components.js";
import { h } from "./dom.js";

// A digit always means one intent, so that a second one corrects the first. Later ones are typed into the search.
const WITH_A_KEY = 9;

/** The list of definitions, of which one can be chosen by click, number, arrow key or search. */
export function intentPicker(intents) {
  const radios = intents.map(({ name }) => h("input", { type: "radio", name: "intent", value: name }));
  const rows = intents.map(({ name, description, sensitive }, index) =>
    h("label.intent", radios[index], key(index < WITH_A_KEY ? index + 1 : `/${index + 1}`), h("span", h("b", name), sensitive && badge("sensitive", "warn"), h("small", description))),
  );
  const visible = () => radios.filter((_, index) => !rows[index].hidden);
  const numbered = () => radios[Number(search.value) - 1];
  const choose = (radio) => {
    if (!radio) return;
    radio.checked = true;
    radio.parentElement.scrollIntoView({ block: "nearest" });
  };
  const narrow = () => {
    const wanted = search.value.toLowerCase();
    intents.forEach(({ name, description }, index) => {
      rows[index].hidden = radios[index] !== numbered() && !`${name} ${name.replaceAll("_", " ")} ${description}`.toLowerCase().includes(wanted);
    });
  };
  const clear = () => {
    search.value = "";
    narrow();
  };
  const search = h("input", {
    type: "search",
    placeholder: "Find an intent",
    "aria-label": "Find an intent",
    oninput: () => {
      radios.forEach((radio) => (radio.checked = false)); // a choice that the search hides must not be saved
      narrow();
    },
    onkeydown: (event) => {
      if (event.key === "Enter") {
        const named = (radio) => radio.value.toLowerCase().includes(search.value.toLowerCase());
        choose(numbered() ?? visible().find(named) ?? visible()[0]);
      }
      if (event.key === "Enter" || event.key === "Escape") search.blur();
    },
  });
  return {
    element: h("section.card.picker", search, h("div.intents", { role: "radiogroup", "aria-label": "Intent" }, rows)),
    chosen: () => radios.find((radio) => radio.checked)?.value,
    search: () => search.focus(),
    reset() {
      radios.forEach((radio) => (radio.checked = false));
      clear();
    },
    move: (step) => choose(visible()[Math.max(0, visible().findIndex((radio) => radio.checked) + step)]),
    digit(digit) {
      clear();
      choose(radios[digit - 1]);
    },
  };
}
