// Adds a brand from files, or more files to one. Nothing is kept until she has seen what was understood.
import { call, session } from "../api.js";
import { bar, button, field, heading, notice, statusLine } from "../components.js";
import { capital, count, fill, h, oneLine } from "../dom.js";

const UPLOADS = "/console/uploads";
const KINDS = new Map([
  ["answers", ["Help centre", "What it may answer from: pages, PDF or Word files, a table of questions and answers, or your desk's articles and macros."]],
  ["messages", ["Customers' messages", "What customers really ask: a table with a column called text, or any export. A few hundred at least."]],
  ["history", ["Past conversations", "An export from Zendesk, Intercom, Freshdesk, Help Scout or Chatwoot, a mailbox or a table. Its messages count too."]],
  ["log", ["A bot's log", "To check a bot that you already run: its logged conversations. It needs nothing else."]],
]);
const listed = (text) => text.split(",").map((each) => each.trim()).filter(Boolean);
const paired = (text) => Object.fromEntries(listed(text).map((pair) => pair.split(/\s*=\s*/)).map(([name, value = ""]) => [name, value]));
// The server's refusals name these fields.
const OPTIONS = new Map([
  ["columns", ["Columns", "Which heading is which, as text=Body, conversation_id=Ticket", paired]],
  ["roles", ["Roles", "Who is customer, agent, bot or note, as Assistant=bot", paired]],
  ["addresses", ["Your addresses", "In a mailbox, as help@acme.example", listed]],
  ["account", ["Your account", "In a file of tweets", String]],
  ["date_format", ["Date format", "As %d/%m/%Y %H:%M", String]],
  ["ignore_columns", ["Columns to ignore", "Those that only look as if they marked private notes", listed]],
]);
const isHidden = (name) => /(^|\/)(\.git\/|\.DS_Store$|__MACOSX\/|~\$)/.test(name);

function picker(kind, ...more) {
  const [title, hint] = KINDS.get(kind);
  const [files, chosen] = [new Map(), h("div.row")];
  function draw() {
    const tops = [...new Set([...files.keys()].map((name) => name.split("/")[0]))];
    const clear = () => [files.clear(), draw()];
    fill(chosen, files.size > 0 && [h("b", `${count(files.size, "file")}: ${tops.slice(0, 3).join(", ")}${tops.length > 3 ? ", …" : ""}`), button("Remove", clear, ".link")]);
  }
  function onchange({ target }) {
    for (const file of target.files) if (!isHidden(file.webkitRelativePath || file.name)) files.set(file.webkitRelativePath || file.name, file);
    target.value = "";
    draw();
  }
  const choose = (label, attributes) => h("label.button.choose", label, h("input", { type: "file", onchange, "aria-label": `${title}: ${label}`, ...attributes }));
  const buttons = h("div.row", choose("Choose files or a zip", { multiple: true }), choose("Choose a folder", { webkitdirectory: true }));
  return { kind, files, element: h("section.card", h("h2", title), h("p.muted", hint), buttons, chosen, more) };
}

function understood({ found, warnings }) {
  const entry = ({ lines: [title, ...facts], examples }) =>
    h(
      "div.bars",
      h("b", capital(title)),
      facts.map((fact) => h("p.muted", { dir: "auto" }, capital(fact))),
      examples.length > 0 && h("ul.examples", examples.map((text) => h("li", { dir: "auto" }, oneLine(text).slice(0, 200)))),
    );
  return [h("h2.big", "What was understood"), found.map(entry), warnings.map((warning) => notice(warning, "warn"))];
}

export default function files({ brand, signal }) {
  const [status, body] = [statusLine(), h("div")];
  const name = h("input", { required: true, maxlength: 64, autofocus: true, oninput: () => (name.value = name.value.replace(/\s/g, "-")) });
  const sitemap = h("input", { type: "url", placeholder: "https://help.acme.example/sitemap.xml" });
  const bot = h("input", { value: session.logs[brand]?.[0] ?? "bot", required: true, maxlength: 64 });
  const beside = { answers: field("Or its sitemap's address", sitemap), log: field("The bot's name", bot) };
  const pickers = [...KINDS.keys()].map((kind) => picker(kind, beside[kind]));
  if (session.only_logs.includes(brand)) pickers.unshift(pickers.pop());
  const options = [...OPTIONS].map(([key, [label, hint, parse]]) => ({ key, label, hint, parse, input: h("input") }));
  const howToRead = h("details.card", h("summary", "If a table or a mailbox is not understood"), h("div.columns", options.map((each) => field(each.label, each.input, each.hint))));
  const submit = h("button.primary", "Read the files");
  let upload = null;

  function discard() {
    if (upload) call("DELETE", upload).catch(() => {}); // the server drops it within the hour anyway
    upload = null;
  }
  async function send() {
    const all = pickers.flatMap(({ kind, files }) => [...files].map(([path, file]) => ({ kind, path, file })));
    const size = all.reduce((sum, { file }) => sum + file.size, 0);
    upload = `${UPLOADS}/${(await call("POST", UPLOADS, { brand: brand ?? name.value, is_new: !brand, size })).id}`;
    for (const [sent, { kind, path, file }] of all.entries()) {
      if (signal.aborted) return;
      fill(status.element, h("div.run", h("b", "Sending"), bar(sent / all.length), h("small", path)));
      await call("PUT", `${upload}/${kind}?name=${encodeURIComponent(path)}`, file);
    }
    status.say("Reading. A sitemap or a large export can take some minutes.");
    const given = options.filter(({ input }) => input.value.trim()).map(({ key, input, parse }) => [key, parse(input.value.trim())]);
    const answer = await call("POST", `${upload}/read`, { sitemap: sitemap.value.trim() || null, bot: bot.value.trim(), ...Object.fromEntries(given) });
    status.say();
    const choices = h("div.row", button(brand ? "Add these files" : "Add the brand", keep, ".primary"), button("Go back", back));
    fill(body, h("section.card.understood", understood(answer), status.element, choices));
    window.scrollTo(0, 0);
  }
  async function keep({ target }) {
    target.disabled = true;
    if (await status.run(() => call("POST", `${upload}/keep`, {}))) [upload, location.hash] = [null, `#/${brand ?? name.value}/overview`];
    target.disabled = false;
  }
  function back() {
    discard();
    status.say();
    submit.parentNode.before(status.element);
    fill(body, form);
  }
  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    if (!(await status.run(send))) howToRead.open ||= status.element.textContent.includes("the field “");
    submit.disabled = false;
  }
  signal.addEventListener("abort", discard);
  const naming = !brand && h("section.card", h("div.narrow", field("The brand's name", name, "Letters, digits and hyphens.")));
  const form = h("form.stack", { onsubmit }, naming, h("div.columns.kinds", pickers.map(({ element }) => element)), howToRead, status.element, h("div.row", submit));
  const lead = brand
    ? "Messages, conversations and logs are added to those that it has. A help centre replaces an earlier one of the same name."
    : "A help centre and some customers' messages are enough to begin. You can add more later.";
  return [heading(brand ? "Add files" : "Add a brand", lead), fill(body, form)];
}
