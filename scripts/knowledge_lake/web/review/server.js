// Keeps the state in step with the server, whatever changes the store meanwhile.

import { inView, keyOf, state } from "./state.js";

const AT_ONCE = 200; // Rows in one comparison, so that an edited row need not wait for a whole batch.
const STOPPED = "The review has stopped. Run `knowledge review` again: your edits are kept.";

let changes = 0; // Counts our decisions, since an answer to what was asked before one is out of date.
let asking = false;
let unsaved = new Set();
let saving;
let redraw;

async function call(method, path, body) {
  const headers = { Authorization: `Bearer ${location.hash.slice(1)}`, "Content-Type": "application/json" };
  const answer = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error(STOPPED);
  });
  if (answer.status === 401) throw new Error("Open the whole address that `knowledge review` printed.");
  if (!answer.ok) throw new Error((await answer.json().catch(() => ({}))).detail ?? answer.statusText);
  return answer.json();
}

export async function follow(onChange) {
  redraw = onChange;
  while (true) {
    await poll();
    await new Promise((resume) => setTimeout(resume, 700));
  }
}

async function poll() {
  const summary = () => JSON.stringify([state.version, state.warning, state.trouble, state.decisions]);
  const [before, known] = [changes, summary()];
  try {
    if (!state.proposals) await restore();
    const news = await call("GET", `cards?known=${state.version ?? ""}`);
    if (before === changes && !state.sending) Object.assign(state, news, { trouble: null });
    forgetDecided();
  } catch (error) {
    state.trouble = error.message;
  }
  if (summary() !== known) redraw();
}

// Sends a decision or an undo. Every comparison is then made anew.
export async function change(method, path, body) {
  try {
    state.decisions = await call(method, path, body);
  } finally {
    changes++;
    state.sending = null;
    state.compared.clear();
    poll();
  }
}

// Asks for the next thing that the card in view lacks, or has only from before the store changed.
export async function complete(card = inView()) {
  if (!card || asking || state.sending || state.trouble) return;
  const { version } = state;
  const shown = { id: card.shown.id, commit: card.shown.commit };
  const wanted = card.rows.filter((row) => row.needsComparing && !(state.mode === "edit" && row === card.row));
  const missing = wanted.filter((row) => !row.compared);
  const rows = missing.length ? missing : wanted.filter((row) => state.compared.get(row.question).version !== version);
  const needsReport = card.report?.version !== version && !missing.length;
  if (!needsReport && !rows.length) return;
  asking = true;
  if (needsReport) {
    const failed = (error) => ({ rows: card.report?.rows ?? [], problems: [error.message], failed: true });
    state.reports.set(keyOf(shown), { ...(await call("POST", "rows", shown).catch(failed)), version });
  } else {
    const start = Math.max(rows.findIndex((row) => row.at >= state.cursor), 0);
    await compare(card, shown, rows.slice(start, start + AT_ONCE), version);
  }
  asking = false;
  redraw();
}

async function compare(card, shown, rows, version) {
  const before = changes;
  const edits = Object.fromEntries(card.rows.filter((row) => Object.keys(row.edits).length).map((row) => [row.id, row.edits]));
  const failed = (error) => Object.fromEntries(rows.map(({ id }) => [id, { nearest: [], problem: error.message }]));
  const found = await call("POST", "comparisons", { ...shown, edits, facts: rows.map(({ id }) => id) }).catch(failed);
  if (before === changes) for (const row of rows) state.compared.set(row.question, { ...found[row.id], version });
}

// The tab keeps work at once, for a reload. The server gets it a moment later, for the next review.
export function save(id) {
  state.unfinished[id].saved = Date.now();
  sessionStorage.setItem(id, JSON.stringify(state.unfinished[id]));
  unsaved.add(id);
  saving ??= setTimeout(send, 300);
}

async function send() {
  const ids = [...unsaved];
  unsaved = new Set();
  await call("PUT", "unfinished", Object.fromEntries(ids.map((id) => [id, state.unfinished[id]]))).catch(() => {
    for (const id of ids) unsaved.add(id);
  });
  saving = unsaved.size ? setTimeout(send, 1000) : null;
}

async function restore() {
  Object.assign(state.unfinished, await call("GET", "unfinished"));
  for (const [id, text] of Object.entries(sessionStorage)) {
    const work = JSON.parse(text);
    if (work.saved > (state.unfinished[id]?.saved ?? 0)) state.unfinished[id] = work;
  }
}

// Forgets the work that a decision has used. An id may come again, with work of its own.
function forgetDecided() {
  for (const { ids, made } of state.decisions.filter((each) => each.state === "done")) {
    for (const id of ids.filter((each) => state.unfinished[each]?.saved <= made * 1000)) {
      delete state.unfinished[id];
      sessionStorage.removeItem(id);
      unsaved.delete(id);
    }
  }
}
