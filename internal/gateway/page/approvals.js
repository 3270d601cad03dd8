// The queue. A refresh only adds cards at the end and rewrites text of a fixed size, so it
// never moves a button, takes the focus or touches a reason. Cards go when the person says so.
import { parse, showArguments, visible } from "./arguments.js";

const refreshEvery = 2000;
// A click this soon after a card appeared or moved was meant for something else.
const settleTime = 600;

const byId = (id) => document.getElementById(id);
const cards = new Map();

let token = ""; // kept nowhere else
let clockOffset = 0; // the gateway's clock less this device's
let turn = 0; // changes whenever a list that is on its way would be out of date

// say writes only what is new, as a screen reader reads out each write.
function say(place, text, trouble = false) {
  if (place.textContent !== text) place.textContent = text;
  place.classList.toggle("trouble", trouble);
}

// ask returns the gateway's answer, with status 0 if there was none.
async function ask(path, bearer, body) {
  try {
    const response = await fetch(path, {
      method: body ? "POST" : "GET", body: body && JSON.stringify(body),
      headers: { Authorization: `Bearer ${bearer}`, "Content-Type": "application/json" },
      credentials: "same-origin", redirect: "error", cache: "no-store", signal: AbortSignal.timeout(10_000),
    });
    const answer = parse(await response.text());
    const offset = Date.parse(response.headers.get("Date")) - Date.now();
    clockOffset = Math.abs(offset) > 3000 ? offset : 0; // The header has whole seconds.
    return { status: response.status, answer, message: answer.get("message") };
  } catch {
    return { status: 0, message: "The gateway does not answer." };
  }
}

function timeLeft(seconds) {
  if (seconds >= 2 * 86400) return `${Math.floor(seconds / 86400)} days left`;
  if (seconds >= 2 * 3600) return `${Math.floor(seconds / 3600)} hours left`;
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")} left`;
}

// What the gateway says became of an approved call. The first two can still change.
const runs = {
  awaited: "It has not run yet. It runs once, when the agent sends it again.",
  started: "It has started, and its outcome is not known yet.",
  succeeded: "It ran, and succeeded.",
  may_have_acted: "It ran and gave no result, but may have acted.",
  lapsed: "It did not run, and the approval has run out.",
};

class Card {
  constructor(approval) {
    this.id = approval.get("id");
    this.path = `v1/approvals/${encodeURIComponent(this.id)}`;
    this.expires = Date.parse(approval.get("expires_at"));
    this.root = byId("card").content.firstElementChild.cloneNode(true);
    this.root.setAttribute("aria-label", `Call to ${approval.get("tool_name")}`);
    for (const place of this.root.querySelectorAll("[data-shows]")) place.append(visible(approval.get(place.dataset.shows) || "—"));
    this.part(".warning").hidden = !showArguments(this.part(".arguments"), approval.get("parameters"));
    this.part(".approve").addEventListener("click", () => this.answer("approve"));
    this.part("form").addEventListener("submit", (event) => {
      event.preventDefault();
      this.answer("reject");
    });
    this.words = [...this.root.querySelectorAll("[data-shows], .arguments :is(dt, .string, .literal, pre)")].map((place) => place.textContent).join(" ").toLowerCase();
    this.holdBriefly();
  }

  part(selector) { return this.root.querySelector(selector); }
  get finished() { return "state" in this.root.dataset; }
  get answerable() { return !this.finished && !this.busy && !this.held; }
  get secondsLeft() { return Math.max(0, Math.ceil((this.expires - Date.now() - clockOffset) / 1000)); }

  holdBriefly() {
    clearTimeout(this.held);
    this.held = setTimeout(() => {
      this.held = 0;
      this.draw();
    }, settleTime);
    this.draw();
  }

  draw() {
    // A button that is really disabled would lose the focus.
    for (const button of this.root.querySelectorAll("button")) button.setAttribute("aria-disabled", !this.answerable);
    this.part(".clock").classList.toggle("soon", !this.finished && this.secondsLeft < 60);
    if (!this.finished) say(this.part(".clock"), timeLeft(this.secondsLeft));
  }

  finish(state, label, text) {
    this.root.dataset.state = state;
    say(this.part(".clock"), label);
    say(this.part(".outcome"), text, Boolean(this.overruled));
    this.draw();
  }

  // learn shows what the gateway says of the approval. The page concludes nothing by itself.
  learn(approval) {
    const status = approval.get("status"), run = approval.get("run");
    if (status === "pending") return;
    this.final = run !== "awaited" && run !== "started";
    const name = visible(approval.get("settled_by") ?? "").textContent;
    const by = this.overruled ? `by someone else (${name}); your ${this.overruled} did not count.` : `by ${name}.`;
    if (status === "approved") this.finish(status, "Approved", `Approved ${by} ${runs[run] ?? ""}`);
    else if (status === "rejected") this.finish(status, "Rejected", `Rejected ${by} It did not run.`);
    else this.finish(status, "Expired", `Nobody answered in time${this.overruled ? `; your ${this.overruled} did not count` : ""}. It did not run.`);
  }

  // follow asks about a call that is no longer in the list.
  async follow() {
    if (this.final || this.following) return;
    this.following = true;
    const { status, answer } = await ask(this.path, token);
    this.following = false;
    if (status === 200) this.learn(answer);
    if (status !== 404) return;
    this.final = true;
    const late = this.overruled ? `Your ${this.overruled} did not count. ` : "";
    if (!this.finished) this.finish("gone", "Unknown", `${late}The gateway no longer has this approval. Its trace says what happened.`);
  }

  async answer(verb) {
    if (!this.answerable) return;
    this.busy = true;
    this.draw();
    const body = verb === "reject" ? { reason: this.part("input").value.trim() } : {};
    const { status, answer, message } = await ask(`${this.path}/${verb}`, token, body);
    this.overruled = "";
    if (status === 200) this.learn(answer);
    else say(this.part(".outcome"), status === 0 ? "The gateway did not confirm your answer. Try again." : message, true);
    if (status === 404 || status === 409) {
      this.overruled = verb === "reject" ? "rejection" : "approval";
      await this.follow();
    }
    this.busy = false;
    turn++;
    this.draw();
    if (token) summarise();
  }
}

const matching = () => [...cards.values()].filter((card) => !card.root.hidden);

// summarise applies the search, and says how many calls wait.
function summarise() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const card of cards.values()) card.root.hidden = !words.every((word) => card.words.includes(word));
  const waiting = [...cards.values()].filter((card) => !card.finished).length;
  const found = words.length ? ` The search finds ${matching().length || "none"}.` : "";
  say(byId("status"), `${waiting || "No"} ${waiting === 1 ? "call waits" : "calls wait"} for you.${found}`);
  document.title = `${waiting ? `(${waiting}) ` : ""}Approvals · Dogwood`;
  byId("clear").setAttribute("aria-disabled", waiting === cards.size);
}

function show(approvals) {
  const listed = new Map(approvals.map((approval) => [approval.get("id"), approval]));
  const unlisted = [...cards.values()].filter((card) => !listed.has(card.id) && !card.busy && !card.final);
  if (unlisted.length) Promise.all(unlisted.map((card) => card.follow())).then(() => token && summarise());
  for (const [id, approval] of listed) {
    if (cards.has(id)) continue;
    cards.set(id, new Card(approval));
    byId("cards").append(cards.get(id).root);
  }
  summarise();
}

function remove(unwanted) {
  for (const card of cards.values()) {
    if (!unwanted(card)) {
      card.holdBriefly();
      continue;
    }
    card.root.remove();
    cards.delete(card.id);
  }
}

async function refresh() {
  const asked = ++turn;
  const { status, answer } = await ask("v1/approvals", token);
  if (asked !== turn) return;
  if (status === 200) return show(answer.get("approvals"));
  if (status !== 401 && status !== 403) return say(byId("status"), "The list cannot be read. Trying again…", true);
  token = "";
  byId("leave").textContent = "Sign in";
  say(byId("status"), "Your token has run out. Sign in again.", true);
}

function setSignedIn(signedIn) {
  turn++;
  byId("sign-in").hidden = signedIn;
  for (const id of ["queue", "search", "clear", "leave"]) byId(id).hidden = !signedIn;
  byId("leave").textContent = "Sign out";
  byId(signedIn ? "queue" : "token").focus({ preventScroll: signedIn });
}

byId("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  const typed = byId("token").value.trim().replace(/^Bearer\s+/i, "");
  if (!/^[ -~]+$/.test(typed)) return say(byId("refusal"), "That is not a token. Copy it again.");
  const { status, answer, message } = await ask("v1/approvals", typed);
  if (status !== 200) return say(byId("refusal"), status === 401 ? `That token was not accepted. ${message}` : message);
  token = typed;
  byId("token").value = "";
  say(byId("refusal"), "");
  show(answer.get("approvals"));
  remove((card) => card.finished); // They may have been someone else's to see.
  summarise();
  setSignedIn(true);
});

byId("leave").addEventListener("click", () => {
  if (token) { // When a token has only run out, what was typed is kept.
    remove(() => true);
    byId("search").value = "";
  }
  token = "";
  say(byId("status"), "");
  document.title = "Approvals · Dogwood";
  setSignedIn(false);
});

byId("clear").addEventListener("click", () => {
  remove((card) => card.finished);
  if (token) summarise();
});

byId("search").addEventListener("input", () => {
  cards.forEach((card) => card.holdBriefly());
  if (token) summarise();
});

byId("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter") matching()[0]?.root.focus();
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input") || byId("search").hidden) return;
  event.preventDefault();
  byId("search").select();
});

// While nobody looks, cards can move: a page that is left open does not grow for ever.
document.addEventListener("visibilitychange", () => {
  remove((card) => document.hidden && card.finished && (card.root.dataset.state === "rejected" || !card.part("input").value));
  if (token && !document.hidden) refresh();
});

setInterval(() => cards.forEach((card) => card.draw()), 500);

(async function poll() {
  try {
    if (token) await refresh();
  } finally {
    setTimeout(poll, refreshEvery);
  }
})();
