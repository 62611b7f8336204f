// The commands that work on a card before it is decided: moving about, marking and editing rows, joining wordings.

import { $ } from "./dom.js";
import { save } from "./server.js";
import { cardOf, reached, setField, state, workOn } from "./state.js";

const rowNodes = () => [...$("card").querySelectorAll(".fact")];

export function enter(mode, more = {}) {
  Object.assign(state, { mode, field: null, reach: "row" }, more);
}

export function ask(label, suggestions, confirm, then) {
  enter("ask", { field: { label, value: suggestions[0] }, suggestions, confirm, then, reach: state.reach });
}

export function open(id) {
  enter("read", { current: id, cursor: 0, scroll: "card" });
}

export function moveTo(card, at, scroll = "nearest") {
  enter("read", { cursor: Math.max(0, Math.min(at, card.rows.length - 1)), scroll });
}

// The rows whose top or bottom is on the screen.
export function onScreen(card, end) {
  const { top, bottom } = document.querySelector("main").getBoundingClientRect();
  const visible = (node) => {
    const edge = node.getBoundingClientRect()[end];
    return edge >= top - 1 && edge <= bottom + 1;
  };
  return rowNodes().filter(visible).map((node) => card.rows[node.at]);
}

function mark(card, rows, { kept = false, dropped = false }) {
  const work = workOn(card.shown.id);
  for (const { id, fingerprint } of rows) {
    if (kept) work.kept[fingerprint] = 1;
    else delete work.kept[fingerprint];
    if (dropped) work.dropped[id] = dropped;
    else delete work.dropped[id];
  }
  save(card.shown.id);
}

function set(card, rows, name, value) {
  for (const row of rows.filter((each) => each.editable)) setField(card, row, name, value);
  save(card.shown.id);
}

// A key moves on to the next row. A click leaves the page still, and takes back a mark that is there.
function markAndMove(card, how, clicked) {
  const rows = reached(card.rows, card.row, state.reach);
  const again = clicked && rows.every((row) => (how.kept ? row.kept : row.dropped));
  // Keeping a group does not bring back the rows that were dropped from it, unless all were.
  const spared = how.kept && rows.some((row) => !row.dropped) ? rows.filter((row) => !row.dropped) : rows;
  mark(card, spared, again ? {} : how);
  if (clicked) enter("read");
  else moveTo(card, rows.at(-1).at + 1);
}

export const commands = {
  open: (_, { id }) => open(id),
  point: () => {},
  keep: (card, { at }) => markAndMove(card, { kept: true }, at !== undefined),
  drop(card, { at }) {
    const drop = (dropped) => markAndMove(card, { dropped }, at !== undefined);
    if (!card.upkeep || card.row.dropped) drop(card.row.dropped || true);
    else ask("Reason", ["No longer true."], "Mark to invalidate", (reason) => reason && drop(reason));
  },
  keepScreen(card) {
    const [rows, main] = [onScreen(card, "bottom"), document.querySelector("main")];
    mark(card, rows.filter((row) => row.seen && !row.dropped), { kept: true });
    const next = rows.length ? rows.at(-1).at + 1 : state.cursor;
    // A row may be taller than the screen.
    if (next === state.cursor) main.scrollBy(0, main.clientHeight * 0.8);
    else moveTo(card, next, "start");
  },
  pin(card) {
    const rows = reached(card.rows, card.row, state.reach);
    set(card, rows, "pinned", rows.some((row) => row.editable && !row.pinned));
    enter("read");
  },
  paths(card) {
    const rows = reached(card.rows, card.row, state.reach);
    ask("Paths", [card.row.paths.join(", ")], rows.length > 1 ? `Set for ${rows.length} facts` : "Set", (text) => {
      const patterns = text.split(/(?<!\\),(?![^{]*})/).map((each) => each.trim());
      set(card, rows, "paths", patterns.filter(Boolean));
      enter("read");
    });
  },
  edit: () => enter("edit"),
  type(card, { field, value }) {
    set(card, [card.row], field, value.trim());
    if (card.batch) mark(card, [card.row], { kept: true });
  },
  restore(card) {
    const rows = reached(card.rows, card.row, state.reach);
    for (const { id } of rows) delete workOn(card.shown.id).edits[id];
    mark(card, rows, {});
    enter("read");
  },
  supersede(card, picks) {
    set(card, [card.row], "supersedes", picks);
    enter("read");
  },
  pick(card, { other }) {
    const picks = state.mode === "supersede" ? state.picks : card.row.wanted;
    const next = picks.includes(other.id) ? picks.filter((id) => id !== other.id) : [...picks, other.id];
    if (state.mode === "supersede") state.picks = next;
    else commands.supersede(card, next);
  },
  visit: (card, { other }) => moveTo(card, card.rows.findIndex(({ id }) => id === other.id), "center"),
  choose(card, { number }) {
    if (!card.proposals[number]) return;
    workOn(card.id).chosen = card.proposals[number].id;
    save(card.id);
    enter("read");
  },
  join: (card, { other }) => regroup([...card.proposals, ...cardOf(other.proposal).proposals], () => card.id),
  split: (card) => regroup(card.proposals, (id) => id),
};

function regroup(proposals, firstOf) {
  for (const { id } of proposals) {
    workOn(id).joined = firstOf(id);
    save(id);
  }
}
