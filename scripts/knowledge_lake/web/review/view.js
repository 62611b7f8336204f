// Draws the page from its state.

import { $, button, chip, counted, el, fill, key } from "./dom.js";
import { rowParts } from "./rows.js";
import { cards, state, underWay, UPKEEP } from "./state.js";

const DOING = { approved: "Approving", rejected: "Rejecting", saved: "Saving" };
const nameOf = ({ ids }) => (ids[0] === UPKEEP ? "your work on stale facts" : ids[0]);

export function draw(card, actions) {
  const open = cards();
  const decided = state.decisions.filter((each) => underWay(each) || each.state === "done");
  document.title = `Review (${open.length}) · ${state.store}`;
  $("store").textContent = state.store;
  $("count").textContent = state.proposals ? `${open.length} to decide` : "";
  Object.assign($("progress"), { max: open.length + decided.length || 1, value: decided.length });
  fill($("queue"), [
    ...open.map((each) => [queueItem, each.shown, each.proposals.length, each.id === card?.id, outcomeOf(each)?.state]),
    ...decided.toReversed().map((each) => [decidedItem, nameOf(each), each.verb, underWay(each)]),
  ]);
  Object.assign($("card"), { className: card ? (card.batch ? "batch" : "one") : "", ariaBusy: String(Boolean(card && !isReady(card))) });
  fill($("card"), card ? cardParts(card) : [[notice, ...noCard(open, decided)]]);
  fill($("tally"), card?.batch ? tally(card).map((each) => [count, ...each]) : []);
  fill($("keys"), [state.field && [field, state.field], ...actions.map(({ run, ...action }) => [actionButton, action])]);
  const [text, bad] = status();
  if ($("status").textContent !== text) Object.assign($("status"), { textContent: text, className: bad ? "bad" : "" });
}

export const isReady = (card) => Boolean(card.report) && card.rows.every((row) => row.compared);
const outcomeOf = (card) => state.decisions.findLast(({ ids }) => card.proposals.some(({ id }) => ids.includes(id)));

// Says only what the server has confirmed.
function status() {
  const waiting = state.decisions.filter(underWay).length;
  if (state.trouble) return [state.trouble + (waiting ? ` It will show what became of your last ${counted(waiting, "decision")}.` : ""), true];
  if (state.said) return [state.said.text, state.said.bad];
  const last = state.decisions.at(-1);
  const failed = state.decisions.findLast((each, at) => each.state === "failed" && !state.decisions.slice(at + 1).some(({ ids }) => ids.includes(each.ids[0])));
  if (failed && (failed === last || last.state !== "held")) return [`Your decision on ${nameOf(failed)} was not carried out. ${failed.message}`, true];
  const words = last && {
    held: `${DOING[last.verb]} ${nameOf(last)}. Undo within ${counted(last.left, "second")}.`,
    working: `${DOING[last.verb]} ${nameOf(last)}…`,
    done: `${nameOf(last)} is ${last.verb}. ${last.message}`,
    queued: `${nameOf(last)} is queued, and not served yet. ${last.message}`,
    undone: `Undone: ${nameOf(last)} awaits a decision again.`,
  }[last.state];
  return [[words, state.warning].filter(Boolean).join(" "), false];
}

function noCard(open, decided) {
  if (!state.proposals) return ["Loading…", ""];
  if (open.length) return [`${state.current} was decided elsewhere`, "Press J for the next card."];
  if (state.warning) return ["Nothing awaits review here", state.warning];
  const done = (verb) => decided.filter((each) => each.verb === verb && !underWay(each)).length;
  const waiting = decided.filter(underWay).length;
  return ["Nothing awaits review", `${done("approved")} approved, ${done("rejected")} rejected${waiting ? `, ${waiting} under way` : ""}. New proposals appear here as they come.`];
}

function cardParts(card) {
  const { report, shown } = card;
  const outcome = outcomeOf(card);
  const untouched = card.rows.every((row) => !row.dropped && !row.wanted.length && !Object.keys(row.edits).length);
  const alerts = [["failed", "queued"].includes(outcome?.state) && outcome.message, ...(report?.problems ?? [])];
  return [
    [meta, shown, card.batch],
    ...alerts.filter(Boolean).map((text) => [alert, text]),
    ...(report ? rowParts(card) : [[waitingClaim, shown.text]]),
    card.upkeep && report && shown.size > card.rows.length && [note, `${shown.size - card.rows.length} more come after these.`],
    card.proposals.length > 1 && [wordings, card.proposals, shown.id],
    ...Object.entries(report?.diffs ?? {}).map(([path, text]) => [change, path, text, true]),
    // They were rendered without the reviewer's edits.
    ...Object.entries((untouched && report?.bundles) || {}).map(([name, text]) => [change, `Change to the ${name} bundle`, text, !card.rows.length]),
  ];
}

function tally({ rows, upkeep }) {
  const of = (test) => rows.filter(test).length;
  const left = of((row) => !row.compared);
  const always = [
    ["approved", of((row) => row.kept), upkeep ? "to verify" : "kept"],
    ["rejected", of((row) => row.dropped), upkeep ? "to invalidate" : "dropped"],
    ["", of((row) => !row.kept && !row.dropped), "to go"],
  ];
  const sometimes = [
    ["edited", of((row) => !row.dropped && Object.keys(row.edits).length), "edited"],
    ["pinned", of((row) => !row.dropped && row.pinned), "pinned"],
    ["conflict", of((row) => row.flags.length || row.problem), "flagged"],
    ["", left, "to compare…"],
  ];
  return [...always, ...sometimes.filter(([, number]) => number)];
}

const count = (kind, number, label) => chip(kind, `${number} ${label}`);
const notice = (title, text) => el("div.empty", {}, el("h2", {}, title), el("p", {}, text));
const alert = (text) => el("p.alert", { role: "alert" }, text);
const note = (text) => el("p.about.all", {}, text);
const waitingClaim = (text) => el("div.single", {}, el("h2", {}, chip("", "Reading…")), el("p.claim", { dir: "auto" }, text));
const decidedItem = (name, verb, waiting) => el("div.decided", {}, el("span.text", {}, name), chip(waiting ? "" : verb, waiting ? `${DOING[verb]}…` : verb));
const field = ({ label, value }) => el("label", {}, label, el("input", { id: "field", value, maxLength: label === "Reason" ? 1000 : 100000, autocomplete: "off" }));

function actionButton({ name, label, off, kind, forRow }) {
  return button(`button.${kind ?? ""}.${forRow ? "small" : ""}`, { name: "press", key: name }, { name, disabled: Boolean(off) }, key(name), label && el("span", {}, label));
}

function queueItem({ id, text, size }, wordings, current, outcome) {
  const chips = [size > 1 && chip("", counted(size, "fact")), wordings > 1 && chip("duplicate", `${wordings} wordings`), ["failed", "queued"].includes(outcome) && chip(outcome, outcome)];
  return button(`button.${current ? "current" : ""}`, { name: "open", id }, { tabIndex: -1 }, el("span.text", { dir: "auto" }, text), chips);
}

function meta({ id, text, author, created_at, where }, batch) {
  if (id === UPKEEP) return el("p.meta", {}, el("strong", {}, text), "Only the rows that you mark are changed.");
  const day = new Date(created_at).toLocaleDateString(undefined, { dateStyle: "medium" });
  const link = /^https?:/.test(where) && el("a", { href: where, target: "_blank" }, "pull request");
  return el("p.meta", {}, batch && el("strong", { dir: "auto" }, text), el("code", {}, id), el("span", {}, `${author}, ${day}`), link);
}

function wordings(proposals, chosen) {
  const rows = proposals.map(({ id, text, author }, at) =>
    button(
      `button.other.wording.${id === chosen ? "picked" : ""}`,
      { name: "choose", number: at },
      { tabIndex: -1 },
      key(String(at + 1)),
      el("div", {}, el("span", { dir: "auto" }, text), el("small", {}, ` ${id} · ${author}`)),
      id === chosen && chip("topic", "Keep this one"),
    ),
  );
  return el("section", {}, el("h3", {}, "The same, in other words. Approving one rejects the rest"), rows);
}

function change(title, text, open) {
  const kinds = { "+": "added", "-": "removed" };
  const lines = text.split("\n").map((line) => el(`span.${kinds[line[0]] ?? ""}`, {}, line));
  return el("details", { open }, el("summary", {}, title), el("pre", {}, lines));
}
