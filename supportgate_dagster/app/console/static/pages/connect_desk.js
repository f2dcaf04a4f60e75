// The Live page's form for connecting a desk. A secret goes to the server and never comes back.
import { card, button, field, heading, select, statusLine } from "../components.js";
import { nameField, nameInput } from "../confirm_change.js";
import { fill, h } from "../dom.js";

const OPTIONAL = { required: false };
const ADDRESS = ["address", "The mailbox's address", "Such as help@example.com, or Acme Help <help@example.com>."];
const ZENDESK = ["url", "Address of your Zendesk", "Such as acme.zendesk.com."];
const BRAND_ID = ["inbox", "Brand ID (optional)", "To serve only one of the account's brands.", { type: "number", min: 1, ...OPTIONAL }];
const MICROSOFT = { url: "imaps://outlook.office365.com", smtp_url: "smtp://smtp.office365.com" };
// Each way of logging in: its title, the desk's kind, and its fields as [key, label, hint, attributes].
const WAYS = {
  mailbox: ["A mailbox, with a password", "mailbox", [
    ADDRESS,
    ["url", "Incoming server (IMAP)", "Such as imap.gmail.com."],
    ["smtp_url", "Outgoing server (SMTP)", "Such as smtp.gmail.com, or smtp.example.com:587. Without it there are only drafts.", OPTIONAL],
    ["user", "Login (optional)", "Only if it is not the address.", OPTIONAL],
    ["secret", "Password", "For Gmail, an app password."],
  ]],
  microsoft: ["A Microsoft 365 mailbox", "mailbox", [
    ADDRESS,
    ["tenant", "Directory (tenant) ID", "Of an app that has IMAP.AccessAsApp and SMTP.SendAsApp for this mailbox."],
    ["client_id", "Application (client) ID"],
    ["secret", "Client secret"],
  ]],
  zendesk_client: ["Zendesk, with an OAuth client", "zendesk", [
    ZENDESK,
    ["client_id", "Client identifier", "Of an admin's confidential OAuth client, with the scopes read and write. Replies are that admin's."],
    ["secret", "Client secret"],
    BRAND_ID,
  ]],
  zendesk: ["Zendesk, with an API token", "zendesk", [ZENDESK, ["user", "The admin's email address", "Replies are that admin's."], ["secret", "API token"], BRAND_ID]],
  chatwoot: ["Chatwoot", "chatwoot", [
    ["url", "Address of your Chatwoot", "Such as app.chatwoot.com."],
    ["account", "Account number", "It follows /accounts/ in the address of any of its pages.", { type: "number", min: 1 }],
    ["secret", "Access token", "From the profile of an agent who is in each inbox to serve."],
    ["inbox", "Inbox number (optional)", "To serve only one inbox.", { type: "number", min: 1, ...OPTIONAL }],
  ]],
};

/** People type a host. Its port says whether the connection is encrypted at once or after STARTTLS. */
function withScheme(host, kind, key) {
  if (!host || host.includes("://")) return host;
  if (kind !== "mailbox") return `https://${host}`;
  const [protocol, startsPlain] = key === "url" ? ["imap", /:143$/] : ["smtp", /:(25|587)$/];
  return `${protocol}${startsPlain.test(host) ? "" : "s"}://${host}`;
}

/** `present` is the login of the desk that is connected, if one is. */
export function connectDesk({ brand, api, link }, present = {}) {
  const [status, fields, name] = [statusLine(), h("div.stack"), nameInput()];
  const usual = present.client_id ? { mailbox: "microsoft", zendesk: "zendesk_client" }[present.kind] : present.kind;
  const way = select(Object.entries(WAYS).map(([value, [title]]) => [value, title]), { value: usual ?? "mailbox", onchange: draw });

  function draw() {
    const known = way.value === usual ? { ...present, tenant: present.token_url?.split("/")[3] } : {};
    const input = (key, attributes) =>
      h("input", { name: key, required: true, spellcheck: "false", autocapitalize: "none", value: known[key] ?? "", ...(key === "secret" && { type: "password", autocomplete: "new-password" }), ...attributes });
    fill(fields, WAYS[way.value][2].map(([key, label, hint, attributes]) => field(label, input(key, attributes), hint)));
    status.say();
  }
  function login() {
    const kind = WAYS[way.value][1];
    const { tenant, ...typed } = Object.fromEntries([...new FormData(form)].map(([key, value]) => [key, value.trim() || null]));
    if (tenant) return { kind, ...typed, ...MICROSOFT, token_url: `https://login.microsoftonline.com/${encodeURIComponent(tenant)}/oauth2/v2.0/token` };
    return { kind, ...typed, url: withScheme(typed.url, kind, "url"), smtp_url: withScheme(typed.smtp_url, kind, "smtp_url") };
  }
  async function attempt(work) {
    for (const each of buttons) each.disabled = true;
    status.say("Logging in…");
    await status.run(work);
    for (const each of buttons) each.disabled = false;
  }
  const test = () =>
    [...fields.querySelectorAll("input")].every((input) => input.reportValidity()) &&
    attempt(async () => status.say(`The login works: ${(await api.post("desk/test", login())).found}. Nothing was saved.`, "good"));
  function onsubmit(event) {
    event.preventDefault();
    attempt(async () => {
      await api.post("desk/connect", { ...login(), by: name.value });
      localStorage.setItem("name", name.value.trim());
      location.hash = `#/${brand}/live`;
      window.dispatchEvent(new Event("startrun"));
    });
  }

  const buttons = [h("button.primary", "Connect"), button("Test the login", test)];
  const form = h("form.card", { onsubmit }, field("Your desk", way), fields, nameField(name), status.element, h("div.row", buttons, link("live", "Cancel")));
  const consequences = [
    "The login is tested first. If it fails, nothing is saved.",
    "A run reads your past conversations, and the agent learns from them.",
    "Each open message of the last week, and each new one, gets a draft that only your team can see.",
    present.kind ? "If it is the same desk, its sending stays as it is. Another desk starts with drafts only." : "Nothing is sent to a customer until you switch sending on.",
    "The password or token is kept on this server, apart from the brand's files, and is never shown again.",
  ];
  draw();
  return [
    heading(present.kind ? "Change the desk's login" : "Connect a desk"),
    h("div.columns", card("What will happen", h("ul.consequences", consequences.map((text) => h("li", text)))), form),
  ];
}
