// The shell: reads #/BRAND/PAGE/PART, and shows that page.
import { brandApi, call } from "./api.js";
import { fill, h } from "./dom.js";
import { brands } from "./pages/brands.js";
import { button, empty, field, heading, statusLine } from "./components.js";

// A page is pages/NAME.js. Its default export takes {brand, part, api, link, signal} and returns elements.
const PAGES = new Map([
  ["overview", "Overview"],
  ["try", "Try it"],
  ["lab", "Policy lab"],
  ["intents", "Intents"],
  ["label", "Label"],
  ["rate", "Rate"],
]);
const main = document.getElementById("main");
const picker = document.getElementById("brand");
let visit = new AbortController();

function showNavigation(names, brand, page) {
  const link = ([name, title]) => h("a", { href: `#/${brand}/${name}`, "aria-current": name === page && "page" }, title);
  fill(document.getElementById("pages"), brand ? [...PAGES].map(link) : null);
  fill(picker, names.map((name) => h("option", name)));
  picker.hidden = !brand;
  picker.value = brand;
  picker.onchange = () => (location.hash = `#/${picker.value}/${page}`);
  document.title = brand ? `${PAGES.get(page)} · ${brand} · supportgate` : "supportgate";
}

function signIn() {
  const status = statusLine();
  const token = h("input", { type: "password", required: true, autocomplete: "current-password", autofocus: true });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (await status.run(() => call("POST", "/session", { token: token.value }))) show();
  };
  const hint = "The value of SUPPORTGATE_TOKEN where the server runs.";
  return [
    heading("Sign in", "This server asks for its token."),
    h("form.card.narrow", { onsubmit }, field("Token", token, hint), status.element, h("button.primary", "Sign in")),
  ];
}

async function content(signal) {
  const [, wanted, wantedPage, part] = location.hash.split("/");
  const page = PAGES.has(wantedPage) ? wantedPage : "overview";
  const names = await call("GET", "/console/brands");
  const brand = names.includes(wanted) ? wanted : null;
  if (signal.aborted) return null;
  showNavigation(names, brand, page);
  if (!brand) return brands(names);
  const link = (target, text, kind = "") => h(`a.button${kind}`, { href: `#/${brand}/${target}` }, text);
  const { default: render } = await import(`./pages/${page}.js`);
  return render({ brand, part, link, signal, api: brandApi(brand) });
}

async function show() {
  visit.abort(); // which removes the last page's key handlers
  const { signal } = (visit = new AbortController());
  main.setAttribute("aria-busy", "true");
  const nodes = await content(signal).catch((error) =>
    error.status === 401 ? signIn() : empty("This page cannot be shown yet", error.message, button("Try again", show)),
  );
  if (signal.aborted) return;
  fill(main, nodes).removeAttribute("aria-busy");
  window.scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

window.addEventListener("hashchange", show);
show();
