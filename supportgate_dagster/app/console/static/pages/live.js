// Going live and back: the desk and its sending, the versions, what the desk has done, and who changed what.
import { may, reload } from "../api.js";
import { badge, barRow, button, card, heading, notice, stat } from "../components.js";
import { confirmChange } from "../confirm_change.js";
import { capital, count, h, percent, words } from "../dom.js";
import { connectDesk } from "./connect_desk.js";
import { comparison, earlierVersions, when } from "./versions.js";

const FIRST_ROUND_POLL_MS = 3000;
const CHANGES = {
  connect: "connected the desk",
  disconnect: "disconnected the desk",
  sending_on: "switched sending on",
  sending_off: "switched sending off",
  rollback: "rolled back to an earlier version",
  unpin: "unpinned the version",
  pause: "paused sending",
  resume: "ended the pause",
};

const total = (rows, key) => rows.reduce((sum, row) => sum + row[key], 0);

function spotChecks({ drawn, reviewed, bad, limit, has_failed, lapses_at }, link) {
  const promise = `the limit of ${percent(limit, 1)}`;
  return card(
    "Spot checks of sent replies",
    drawn === 0 && h("p", "None has been drawn yet."),
    has_failed && notice(`The latest reviews show a rate of bad replies over ${promise}.`, "bad"),
    !has_failed && lapses_at && notice(`Unless they are reviewed, the go lapses on ${when(lapses_at)}.`, "warn"),
    drawn > 0 && h("div.stats", stat("Reviewed", `${reviewed} of ${drawn}`, "drawn at random"), stat("Bad", String(bad), reviewed ? percent(bad / reviewed, 1) : "")),
    !has_failed && drawn > reviewed && h("div.row", link("review", `Review ${count(drawn - reviewed, "sent reply", "sent replies")}`)),
  );
}

const unchanged = (title, rows) =>
  rows.length > 0 && [
    h("h3", title),
    h("div.bars", rows.map((row) => barRow(row.name, row.unchanged / row.replied, `${row.unchanged} of ${row.replied}`))),
  ];

function deskSwitches({ api, link }, { auto_send }, { live, is_shadow }) {
  const switchOn = () =>
    confirmChange(
      "Switch sending on?",
      [
        live?.is_earned
          ? `The live version has a go. Unless sending is paused, its replies reach customers from the next message on, with no person reading them first. It answered ${percent(live.trial.share)} of random messages.`
          : "No go holds now, so nothing is sent yet. Replies start to reach customers by themselves as soon as one does.",
        is_shadow && "This also ends shadow mode, which takes a run. Callers of the API may then send under a go too.",
        "Every other message still gets a draft. Drafts that are already there are not sent.",
        "Some sent replies come back to Review as spot checks. Sending stops if they are bad, or are left for two weeks.",
      ],
      "Switch sending on",
      (by) => api.post("desk/sending", { by, on: true }).then(() => is_shadow && window.dispatchEvent(new Event("startrun"))),
    );
  const switchOff = () =>
    confirmChange(
      "Switch sending off?",
      ["From the next message on, the desk only leaves drafts. Any go is kept.", "Callers of the API are not stopped. “Pause sending” stops them too."],
      "Switch sending off",
      (by) => api.post("desk/sending", { by, on: false }),
    );
  const disconnect = () =>
    confirmChange(
      "Disconnect the desk?",
      ["It gets no more drafts or replies, and its stored password or token is deleted.", "Later runs no longer learn from its conversations. Nothing is changed in the desk itself."],
      "Disconnect",
      (by) => api.post("desk/disconnect", { by }),
    );
  return h(
    "div.row",
    (!auto_send || is_shadow) && button("Switch sending on", switchOn, live?.is_earned ? ".primary" : ""),
    auto_send && button("Switch sending off", switchOff),
    link("live/connect", "Change the login"),
    button("Disconnect", disconnect, ".quiet"),
  );
}

function health({ brand }, { error, is_running, is_hosted, last_round }, { live }) {
  if (error) return h("p.notice.bad", `The desk could not be checked, and is tried again by itself. ${error}`);
  if (is_running) return h("small", `Last checked for new messages: ${when(last_round)}.`);
  if (is_hosted) return notice(live ? "The desk is starting, and reading its open messages." : "Drafts begin once there is a version of the agent.");
  return [
    notice("The desk does not seem to be running. Once an administrator enters its login here, this server runs it.", "warn"),
    h("details", h("summary", "Details"), notice(`\`supportgate desk ${brand}\` runs it with the secret in the environment.`)),
  ];
}

function deskCard(page, desk, versions) {
  const forOthers = h("small", "Changing this takes the administrator's token.");
  if (!desk.desk) {
    const text = "Connect a mailbox, Zendesk or Chatwoot, and each new message gets a draft where your team works. Nothing is sent until you switch that on.";
    return card("No desk is connected", h("p", text), may("admin") ? h("div.row", page.link("live/connect", "Connect a desk", ".primary")) : forOthers);
  }
  const { kind, address, url } = desk.login;
  const [label, tone, text] = !desk.auto_send
    ? ["Sending is off", "plain", "Each message gets a draft, and nothing is sent."]
    : desk.auto_send === true && versions.live?.needs_no_go
      ? ["Sending is on", "warn", "It is set to send all that the rules pass, although there is no go."]
      : versions.live?.is_earned
        ? ["Sending is on", "good", "Unless sending is paused, replies that the go covers are sent. The rest get a draft."]
        : ["Waiting for a go", "plain", "Sending is switched on, and starts once a go holds. Until then each message gets a draft."];
  return card(
    null,
    h("div.row.spread", h("h2", `${capital(kind)}: ${address ?? new URL(url).host}`), badge(label, tone)),
    h("p", text),
    health(page, desk, versions),
    may("admin") ? deskSwitches(page, desk, versions) : forOthers,
  );
}

function changeLog({ changes }) {
  const entry = ({ action, at, by, detail }) =>
    h("li.entry", h("div", `${capital(by ?? "someone")} ${CHANGES[action]}`, h("small", when(at), detail && !["rollback", "unpin"].includes(action) && ` · ${detail}`)));
  return changes.length > 0 && card("Who changed what", h("ul.stack", changes.map(entry)));
}

function activity(state, link) {
  const [messages, sent, replied] = [total(state.days, "messages"), total(state.days, "sent"), total(state.by_intent, "replied")];
  const busiest = Math.max(...state.days.map((day) => day.messages));
  const held = ({ rule, messages: n, reason }) => h("div", barRow(capital(words(rule)), n / (messages - sent), String(n)), h("small", reason));
  if (messages === 0 && state.spot_checks.drawn === 0) return null;
  return [
    h(
      "div.stats",
      stat("Messages", String(messages), `in the last ${state.period} days`),
      stat("Sent without a person", percent(messages ? sent / messages : null, 1), count(sent, "reply", "replies")),
      stat("Drafts sent unchanged", percent(replied ? total(state.by_intent, "unchanged") / replied : null, 1), `of ${replied} that a person answered`),
    ),
    spotChecks(state.spot_checks, link),
    messages > 0 &&
      h(
        "div.columns",
        card("Messages a day", h("div.bars", state.days.map((day) => barRow(`${day.day}, ${day.sent} sent`, day.messages / busiest, String(day.messages))))),
        card("What held the rest", h("div.bars", state.held.map(held))),
      ),
    replied > 0 &&
      card(
        "Drafts that went out unchanged",
        h("p", "Whoever sent these had seen the draft, so this shows where drafts help. It does not count towards earning automation. What was sent in place of a draft is proposed under Answers."),
        unchanged("By intent", state.by_intent),
        unchanged("By approved answer", state.by_answer),
      ),
  ];
}

/** Shows the page anew when a desk that is starting has had its first round. */
function awaitFirstRound({ api, signal }, before) {
  const look = async () => {
    const { is_running, error } = await api.get("desk");
    if ((is_running || error !== before.error) && !signal.aborted && !document.querySelector("dialog")) reload();
  };
  const timer = setInterval(() => look().catch(() => {}), FIRST_ROUND_POLL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}

export default async function live(page) {
  const { api, link, part } = page;
  const desk = await api.get("desk");
  if (part === "connect" && may("admin")) return connectDesk(page, desk.login);
  const [versions, changes] = await Promise.all([api.get("releases"), api.get("releases/changes")]);
  if (desk.is_hosted && !desk.is_running && !page.signal.aborted) awaitFirstRound(page, desk);
  return [
    heading("Live", "Where replies go, which version writes them, and the way back."),
    h("div.stack", { "data-renews": true }, deskCard(page, desk, versions), comparison(page, versions)),
    desk.desk && activity(desk, link),
    earlierVersions(page, versions),
    changeLog(changes),
  ];
}
