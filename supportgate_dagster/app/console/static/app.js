// The shell: reads #/BRAND/PAGE/PART, and shows that page under the brand's live bar.
import { brandApi, call, may, session } from "./api.js";
import { button, empty, field, heading, runButton, statusLine } from "./components.js";
import { fill, h } from "./dom.js";
import { liveBar } from "./live_bar.js";
import { brands } from "./pages/brands.js";
import { runBar } from "./run_bar.js";

// A page is pages/NAME.js. Its default export takes {brand, part, api, link, signal} and returns elements.
// After its title come the token that its routes need, and its place in the navigation.
const PAGES = new Map([
  ["overview", ["Overview", "label", "main"]],
  ["review", ["Review", "label", "main"]],
  ["answers", ["Answers", "admin", "main"]],
  ["live", ["Live", "label", "main"]],
  ["try", ["Try it", "label", "tools"]],
  ["label", ["Label", "label", "tools"]],
  ["rate", ["Rate", "label", "tools"]],
  ["intents", ["Intents", "admin", "tools"]],
  ["lab", ["Lab", "admin", "tools"]],
  ["files", ["Add files", "admin"]],
]);
const FOR_A_LOG = ["overview", "review", "files"]; // the others are about supportgate's own agent
const [main, picker, nav, live, run, signOut] = ["main", "brand", "pages", "live", "run", "sign-out"].map((id) => document.getElementById(id));
let visit = new AbortController();
let stay = { brand: null, end: new AbortController() }; // with one brand, over any of its pages

const applies = (page, brand) => !session.only_logs.includes(brand) || FOR_A_LOG.includes(page);

function navigation(brand, page) {
  const links = (wanted) =>
    [...PAGES]
      .filter(([name, [, scope, place]]) => place === wanted && may(scope) && applies(name, brand))
      .map(([name, [title]]) => h("a", { href: `#/${brand}/${name}`, "aria-current": name === page && "page" }, title));
  const tools = links("tools");
  const menu = h("div.menu", h("small", "For engineers"), tools, h("a", { href: "/docs" }, "API"));
  const open = Boolean(nav.querySelector("details[open]")); // it may have been opened while the page loaded
  return [links("main"), tools.length > 0 && h("details.tools", { open }, h("summary", "Tools"), menu)];
}

function showFrame(names, brand, page) {
  fill(nav, brand && navigation(brand, page));
  fill(picker, names.map((name) => h("option", name)));
  picker.hidden = run.hidden = !brand;
  live.hidden = !brand || !applies("live", brand);
  picker.value = brand;
  picker.onchange = () => (location.hash = `#/${picker.value}/${applies(page, picker.value) ? page : "overview"}`);
  signOut.hidden = !session.signed_in;
  document.title = brand ? `${PAGES.get(page)[0]} · ${brand} · supportgate` : "supportgate";
  if (stay.brand === brand) return;
  stay.end.abort();
  stay = { brand, end: new AbortController() };
  fill(live, brand && liveBar(brand, stay.end.signal));
  fill(run, brand && runBar(brand, stay.end.signal));
}

/** Takes every trace of the brands off the screen. */
function showSignIn() {
  visit.abort();
  if (main.querySelector(".sign-in")) return main.removeAttribute("aria-busy");
  session.signed_in = false;
  // Whoever signs in next gives their own name, and cannot undo this person's work.
  localStorage.removeItem("name");
  sessionStorage.clear();
  showFrame([], null);
  const status = statusLine();
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const onsubmit = async (event) => {
    event.preventDefault();
    // At a report's address, this loads the report.
    if (await status.run(() => call("POST", "/session", { token: token.value }))) location.reload();
  };
  const hint = "SUPPORTGATE_TOKEN where the server runs, or SUPPORTGATE_LABEL_TOKEN to label and review.";
  const form = h("form.card.narrow.sign-in", { onsubmit }, field("Token", token, hint), status.element, h("button.primary", "Sign in"));
  fill(main, heading("Sign in", "This server asks for a token."), form).removeAttribute("aria-busy");
  token.focus();
}

async function content(signal) {
  const [, wanted, wantedPage, part] = location.hash.split("/");
  const page = PAGES.has(wantedPage) ? wantedPage : "overview";
  Object.assign(session, await call("GET", "/console/session"));
  const brand = session.brands.includes(wanted) ? wanted : null;
  if (signal.aborted) return null;
  showFrame(session.brands, brand, page);
  if (!brand) return brands(session.brands, page === "files", signal);
  const link = (target, text, kind = "") => may(PAGES.get(target.split("/")[0])[1]) && h(`a.button${kind}`, { href: `#/${brand}/${target}` }, text);
  const { default: render } = await import(`./pages/${page}.js`);
  return render({ brand, part, link, signal, api: brandApi(brand) });
}

async function show() {
  visit.abort(); // which removes the last page's key handlers
  const { signal } = (visit = new AbortController());
  main.setAttribute("aria-busy", "true");
  const nodes = await content(signal).catch(({ message }) =>
    empty("This page cannot be shown yet", message, message.includes("`supportgate run") && runButton("Run now", ".primary"), button("Try again", show)),
  );
  if (signal.aborted) return;
  fill(main, nodes).removeAttribute("aria-busy");
  window.scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

signOut.onclick = () => call("DELETE", "/session").then(showSignIn, ({ message }) => alert(message));
const closeTools = () => nav.querySelector("details")?.removeAttribute("open");
document.addEventListener("click", ({ target }) => target.closest(".tools summary") || closeTools());
document.addEventListener("keydown", ({ key }) => key === "Escape" && closeTools());
window.addEventListener("signedout", showSignIn);
window.addEventListener("hashchange", show);
show();
