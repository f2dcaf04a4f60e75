// What Label, Review and Rate share: a person's name, one item at a time, and saving, skipping and undoing.
import { newestOnly, reload } from "./api.js";
import { badge, button, empty, field, heading, key, runButton, statusLine } from "./components.js";
import { fill, h, onKeys } from "./dom.js";

const KEPT_UNDOS = 100;
// The page keeps its item from other people while somebody is using it. See queues/leases.py.
const RENEW_MS = 15_000;
const AWAY_MS = 90_000;

function askName({ title, lead }) {
  const input = h("input", { required: true, maxlength: 80, pattern: ".*\\S.*", autocomplete: "name", autofocus: true });
  const onsubmit = (event) => {
    event.preventDefault();
    localStorage.setItem("name", input.value.trim());
    reload();
  };
  const hint = "It is saved with each answer, so that agreement between people can be measured.";
  return [heading(title, lead), h("form.card.narrow", { onsubmit }, field("Your name", input, hint), h("button.primary", "Start"))];
}

function forgetName() {
  localStorage.removeItem("name");
  reload();
}

/**
 * A page that works through queues. `kind` has its `title`, `lead` and `route`, and `queues`: a map from each
 * queue's id to its title, its purpose and, optionally, how it comes to be filled.
 *
 * `kind.workspace(page, about, {name, queue, save, goOn, status, controls})` is given what the route says of the brand.
 * It returns {element, show(item), keys()}, and optionally `above`, an element, and `progress(figures)`, which is called
 * with the answer to each save and undo. Where the brand has nothing to judge by, it returns {instead}.
 */
export const queuePage = (kind) => async (page) => {
  const name = localStorage.getItem("name");
  if (!name) return askName(kind);
  const { brand, api, link, part, signal } = page;
  const { title, lead, route, queues } = kind;
  const queue = queues.has(part) ? part : [...queues.keys()][0];
  const [, purpose, whenEmpty = ""] = queues.get(queue);
  const [status, ask, left, body] = [statusLine(), newestOnly(), h("span"), h("div")];
  const search = h("input", { type: "search", placeholder: "Text or id", "aria-label": "Find a message", oninput: () => status.run(() => next()) });
  const matches = h("div.matches");
  const finder = h("section.card", search, matches);
  // What Undo takes back, the latest last: {key, entry} for a judgement, and {key} for a skip. A reload ends the skips.
  const undoKey = `undo/${brand}/${route}/${queue}/${name}`;
  const done = JSON.parse(sessionStorage.getItem(undoKey) ?? "[]").filter(({ entry }) => entry);
  let item = null; // the one that waits for this person's answer
  let waiting = 0;
  let busy = false;
  let usedAt = Date.now();
  const isSkip = ({ entry }) => !entry;

  function remember() {
    sessionStorage.setItem(undoKey, JSON.stringify(done.slice(-KEPT_UNDOS)));
    undoButton.disabled = !done.length;
  }

  function showLeft(number) {
    waiting = number;
    fill(left, queue !== "find" && badge(`${number.toLocaleString("en")} left`));
  }

  async function next(prefer) {
    const isNewest = ask();
    item = null;
    const skipped = queue === "find" ? [] : done.filter(isSkip).map(({ key }) => key);
    const turn = await api.post(`${route}/next`, { name, queue, skipped, prefer, search: search.value });
    if (isNewest()) showTurn(turn);
  }

  function showTurn(turn) {
    showLeft(turn.left);
    remember();
    item = turn.item;
    if (item) {
      if (!workspace.element.isConnected) fill(body, workspace.element);
      window.scrollTo(0, 0);
      return workspace.show(item);
    }
    const undoLast = done.length > 0 && button(["Undo the last one", key("U")], undo);
    if (queue === "find") {
      const match = ([key, text]) => button(h("span", { dir: "auto" }, text), () => action(next)(key), ".sample");
      fill(matches, h("div.row.spread", h("small", `${turn.matches.length} of ${turn.left}, the latest first`), undoLast), turn.matches.map(match));
      return finder.isConnected || fill(body, finder);
    }
    const overview = (kind) => link("overview", "Go to the Overview", kind);
    if (!turn.left) return fill(body, empty("Nothing left in this queue", `${whenEmpty} The Overview has your next step.`, overview(".primary"), runButton("Run now"), undoLast));
    const again = button(done.some(isSkip) ? "Go back to the skipped ones" : "Look again", lookAgain, ".primary");
    fill(body, empty("Nothing more for you right now", "The rest you have skipped, or somebody else has them open. What they leave comes back within three minutes.", again, overview(), undoLast));
  }

  /** Keys pressed while a request is under way are dropped: they were meant for an item that is gone. */
  const action = (work) => async (...given) => {
    if (busy) return;
    busy = true;
    await status.run(() => work(...given));
    remember();
    busy = false;
  };
  /** Once it is saved, `stay()` keeps the item on screen. Otherwise `then()` may do more, and return the note to show. */
  const save = action(async (said, { stay, then } = {}) => {
    if (!item) return next();
    // Noted before it is sent, since it may be saved even if no response arrives.
    if (done.at(-1)?.entry !== item.entry) done.push({ key: item.key, entry: item.entry });
    remember();
    let answer;
    try {
      answer = await api.post(route, { name, queue, key: item.key, ...said });
    } catch (error) {
      if (error.status < 500) done.pop();
      if (error.status !== 409) throw error;
      await next(); // no retry would change that
      return status.say(`Not saved. ${error.message}`, "warn");
    }
    workspace.progress?.(answer);
    item = null;
    let outcome = [answer.note, "good"];
    if (then) outcome = await then().then((note) => [note, "good"], (error) => [`${answer.note} ${error.message}`, "warn"]);
    if (stay) showLeft(Math.max(waiting - 1, 0));
    else await next();
    status.say(...outcome);
    if (stay) stay();
  });
  /** Leaves an item that stayed on screen. If `work()` fails, it stays, with all that was typed. */
  const goOn = action(async (work) => {
    const note = await work();
    await next();
    status.say(note, "good");
  });
  const undo = action(async () => {
    if (!done.length) return status.say("There is nothing to undo.", "warn");
    const { key, entry } = done.at(-1);
    if (!entry) {
      done.pop();
      await next(key);
      return item?.key === key ? status.say("Back at the one that you skipped.") : status.say("The one that you skipped is no longer free.", "warn");
    }
    // The server takes back only what it can show again.
    const turn = await api.post(`${route}/undo`, { name, queue, key, entry }).catch((error) => {
      if (error.status === 409) done.pop(); // it never can be undone, and must not block the one before
      throw error;
    });
    done.pop();
    workspace.progress?.(turn);
    ask();
    showTurn(turn);
    status.say("Undone. Here it is again.");
  });
  const skip = action(async () => {
    if (item) done.push({ key: item.key });
    status.say();
    await next();
  });
  const lookAgain = action(() => {
    done.splice(0, done.length, ...done.filter((each) => !isSkip(each)));
    status.say();
    return next();
  });
  // The item is never swapped for another, since the next key might be meant for it.
  function keepOpen() {
    if (item && !busy && Date.now() - usedAt < AWAY_MS) api.post(`${route}/keep`, { name, queue, key: item.key }).catch(() => {});
  }

  const undoButton = button(["Undo", key("U")], undo, ".quiet");
  const controls = { skip: button(["Skip", key("S")], skip, ".quiet"), undo: undoButton };
  const workspace = kind.workspace(page, await api.get(route), { name, queue, save, goOn, status, controls });
  const top = heading(title, `${lead} ${purpose}`, left, h("span.muted", `Working as ${name} `, button("Change", forgetName, ".link")));
  if (workspace.instead) return [top, workspace.instead];
  // After a click, Enter must not repeat that button for an item that nobody has read.
  workspace.element.addEventListener("click", (event) => event.detail > 0 && event.target.closest("button")?.blur());
  await next();
  onKeys(signal, (pressed) => {
    const keys = new Map([["u", undo], ...(workspace.element.isConnected ? [["s", skip], ...workspace.keys()] : [])]);
    return keys.has(pressed) && keys.get(pressed)();
  });
  for (const use of ["keydown", "pointerdown", "pointermove", "scroll"]) document.addEventListener(use, () => (usedAt = Date.now()), { signal, capture: true });
  const timer = setInterval(() => (signal.aborted ? clearInterval(timer) : keepOpen()), RENEW_MS);
  const tab = ([id, [label]]) => h("a", { href: `#/${brand}/${title.toLowerCase()}/${id}`, "aria-current": id === queue && "page" }, label);
  const tabs = queues.size > 1 && h("nav.tabs", { "aria-label": "Queues" }, [...queues].map(tab));
  return [top, tabs, workspace.above, status.element, body];
};
