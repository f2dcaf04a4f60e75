// What Review asks once a no is saved: which answer would do, that none would, or what the reply should be.
import { newestOnly } from "./api.js";
import { button, key } from "./components.js";
import { fill, h } from "./dom.js";

const NUMBERED = 9;

/**
 * `finish(said, asScenario)` is given {answer, better_reply}, or null where nothing was added.
 * `open(text, closest)` takes the text to correct, and a promise of the closest answers.
 */
export function correction(api, status, hasAnswers, finish) {
  const [list, ask, picked] = [h("div.closest"), newestOnly(), new Map()];
  let [closest, found, original, isSeveral] = [null, [], "", false];

  const corrected = () => (better.value.trim() && better.value !== original ? better.value : null);
  function done(answer = picked.size ? [...picked.keys()] : null, asScenario = false) {
    return finish(answer || corrected() ? { answer, better_reply: corrected() } : null, asScenario);
  }
  const goOn = () => done();
  const none = () => done([]);
  const scenario = () => done(undefined, true);

  function pick(answer) {
    if (!answer) return;
    if (!isSeveral) return done([answer.id]);
    if (!picked.delete(answer.id)) picked.set(answer.id, answer);
    draw();
  }
  function draw() {
    const row = (answer, index) => {
      const label = [index < NUMBERED && key(index + 1), h("b", { dir: "auto" }, answer.title || answer.id)];
      const choose = h("button", { type: "button", "aria-pressed": isSeveral && String(picked.has(answer.id)), onclick: () => pick(answer) }, label);
      return h("div.found-answer", choose, h("details", h("summary", answer.text), h("p", { dir: "auto" }, answer.text)));
    };
    const unlisted = [...picked.values()].filter(({ id }) => !found.some((each) => each.id === id));
    fill(list, found.map(row), unlisted.map((answer) => row(answer, NUMBERED)));
    if (!found.length && search.value.trim()) list.append(h("small", "No answer has all of those words."));
    several.setAttribute("aria-pressed", isSeveral);
    fill(nextLabel, picked.size || corrected() ? "Save and go on" : "Next reply");
  }
  const lookUp = () =>
    status.run(async () => {
      const [isNewest, words] = [ask(), search.value.trim()];
      found = []; // or a number could pick from a list that is about to change
      fill(list, h("small", "Looking…"));
      const answers = await (words ? api.get(`labels/answers?search=${encodeURIComponent(words)}`) : closest);
      if (!isNewest()) return;
      found = answers;
      draw();
    });
  function toggleSeveral() {
    isSeveral = !isSeveral;
    picked.clear();
    draw();
  }
  function edit() {
    editor.hidden = false;
    better.focus();
    editor.scrollIntoView({ block: "nearest" });
  }

  const leaveSearch = ({ key }) => (key === "Enter" || key === "Escape") && search.blur();
  const search = h("input", { type: "search", placeholder: "Find another by its words", "aria-label": "Find an answer", oninput: lookUp, onkeydown: leaveSearch });
  const onkeydown = (event) => {
    if (event.key === "Escape") better.blur(); // the text stays, and is saved on going on
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) goOn();
  };
  const better = h("textarea", { rows: 7, dir: "auto", "aria-label": "The reply that you would send instead", oninput: draw, onkeydown });
  const editor = h("div.field.correcting", better, h("small", "Leave out this customer's details: it becomes a proposed answer.", h("span.keys", " Ctrl+Enter saves.")));
  const [several, nextLabel] = [button(["Several would do", key("M")], toggleSeveral, ".quiet"), h("span")];
  const find = () => search.focus();
  const numbers = Array.from({ length: NUMBERED }, (_, index) => [String(index + 1), () => pick(found[index])]);
  return {
    parts: [
      h("h2", hasAnswers ? "Which answer would do?" : "What would you send instead?"),
      hasAnswers && [list, h("div.finding", search, h("span.keys", key("/")))],
      h("div.choices", hasAnswers && button(["None would do", key("0")], none), button(["Correct the reply", key("E")], edit)),
    ],
    more: [hasAnswers && several, button(["Make it a scenario", key("T")], scenario, ".quiet")],
    editor,
    corrected,
    next: button([nextLabel, key("Enter")], goOn, ".primary"),
    open(text, answers) {
      picked.clear();
      better.value = text;
      [original, closest, found, isSeveral, search.value, editor.hidden] = [better.value, answers, [], false, "", true];
      draw();
      if (hasAnswers) lookUp();
    },
    keys: new Map([
      ...["Enter", "n", "s"].map((name) => [name, goOn]),
      ["e", edit],
      ["t", scenario],
      ["y", () => status.say("Your no is saved. To say yes instead, undo it first.", "warn")],
      ...(hasAnswers ? [...numbers, ["0", none], ["m", toggleSeveral], ["/", find], ["a", find]] : []),
    ]),
  };
}
