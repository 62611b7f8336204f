// What each key does, and the decisions. Nothing is decided before it has been on the screen.

import { $, counted } from "./dom.js";
import { ask, commands, enter, moveTo, onScreen, open } from "./marking.js";
import { change, complete, follow, save } from "./server.js";
import { cards, editsOf, inView, keyOf, state, underWay, workOn } from "./state.js";
import { draw, isReady } from "./view.js";

const REASONS = ["Not worth remembering.", "Not true.", "Only true for a short while.", "There is no evidence for it."];
const GLANCE = 400; // Milliseconds for which a card must have been as it is, so that a doubled key approves one card.
const WIDER = { row: "heading", heading: "file", file: "row" };

export let work = Promise.resolve(); // The last decision or undo, until the server has it.
let looked = { at: "", since: 0 };

const say = (text, bad = true) => (state.said = { text, bad });

function render() {
  if (!state.current && cards().length) open(cards()[0].id);
  const card = inView();
  if (!card && !cards().length) state.current = null;
  look(card);
  draw(card, actions(card));
  const [row, main] = [$("card").querySelector(".current, .editor"), document.querySelector("main")];
  if (state.scroll === "card") {
    main.scrollTop = 0;
    $("queue").querySelector(".current")?.scrollIntoView({ block: "nearest" });
  } else if (state.scroll) row?.scrollIntoView({ block: state.scroll });
  state.scroll = null;
  const field = document.querySelector("textarea, #field");
  if (field && !field.focused) {
    field.focused = true;
    field.focus();
    field.setSelectionRange(field.id ? 0 : field.value.length, field.value.length);
  }
  noteSeen(card);
  complete(card);
}

// Starts the glance anew when the card, or what is said against its claim, changes.
function look(card) {
  const proposal = card ? keyOf(card.shown) : "";
  const at = JSON.stringify([proposal, card?.proposals.length, card?.batch || card?.row?.flags.map(({ id }) => id).join() || ""]);
  if (at === looked.at) return;
  const rewritten = card && looked.id === card.shown.id && looked.proposal !== proposal;
  if (rewritten) say(`${card.shown.id} has just been changed elsewhere. Read it again.`);
  if (looked.proposal !== proposal && state.mode !== "read") enter("read");
  looked = { at, proposal, id: card?.shown.id, until: Math.max(performance.now() + GLANCE * (rewritten ? 5 : 1), looked.until ?? 0) };
  setTimeout(render, looked.until - performance.now() + 5);
}

function noteSeen(card) {
  if (!card?.batch || document.hidden) return;
  const { seen } = workOn(card.shown.id);
  const sights = [...onScreen(card, "top").map((row) => row.sights[0]), ...onScreen(card, "bottom").flatMap((row) => row.sights.slice(1))];
  const fresh = sights.filter((sight) => !seen[sight]);
  for (const sight of fresh) seen[sight] = 1;
  if (fresh.length) save(card.shown.id);
}

function send(task) {
  work = work.then(task).catch((error) => say(error.message)).then(render);
}

function decide(card, path, body) {
  const all = cards();
  const at = all.findIndex(({ id }) => id === card.id);
  state.sending = card.proposals.map(({ id }) => id);
  state.compared.clear();
  open((all[at + 1] ?? all.find(({ id }) => id !== card.id))?.id ?? null);
  send(() =>
    change("POST", path, body).catch((error) => {
      open(card.id);
      throw error;
    }),
  );
}

function approve(card) {
  const wrong = card.rows.find((row) => row.problem);
  const unseen = card.batch ? card.rows.filter((row) => !row.seen && !row.dropped && (row.kept || !card.upkeep)) : [];
  if (wrong || unseen.length) {
    moveTo(card, (wrong ?? unseen[0]).at, "start");
    return say(wrong?.problem ?? `Not yet: ${counted(unseen.length, "fact")} from here on did not come on the screen as shown now.`);
  }
  if (card.upkeep) return decide(card, "upkeep", careOf(card));
  const { id, commit } = card.shown;
  const rest = card.proposals.filter((each) => each.id !== id);
  decide(card, "decisions", [{ id, commit, edits: editsOf(card) }, ...rejections(rest, `Duplicate of ${id}.`)]);
}

const rejections = (proposals, reason) => proposals.map(({ id, commit }) => ({ id, commit, reason }));

function careOf({ rows }) {
  const by = (some, value) => Object.fromEntries(some.map((row) => [row.id, value(row)]));
  const edited = rows.filter((row) => !row.dropped && Object.keys(row.edits).length);
  const [kept, dropped] = [rows.filter((row) => row.kept), rows.filter((row) => row.dropped)];
  const shown = by([...kept, ...dropped, ...edited], (row) => row.fingerprint);
  return [shown, kept.map(({ id }) => id), by(dropped, (row) => row.dropped), by(edited, (row) => row.edits)];
}

function reject(card) {
  const twin = !card.batch && card.row?.nearest.find(({ relation }) => relation === "duplicate");
  const label = card.batch ? `Reject all ${card.rows.length}` : "Reject";
  ask("Reason", [...(twin ? [`Duplicate of ${twin.id}.`] : []), ...REASONS], label, (reason) => {
    if (reason) decide(card, "decisions", rejections(card.proposals, reason));
  });
}

function undo() {
  send(async () => {
    const number = state.decisions.findLastIndex(underWay);
    if (number < 0) return;
    await change("DELETE", `decisions/${number}`);
    open(state.decisions[number].ids[0]);
  });
}

function startSuperseding({ row }) {
  const targets = row.nearest.filter((other) => other.replaceable);
  const likely = [({ picked }) => picked, ({ relation }) => ["conflict", "duplicate"].includes(relation), (other) => other === targets[0] && other.relation !== "related"];
  const picks = likely.map((test) => targets.filter(test)).find((some) => some.length) ?? [];
  enter("supersede", { picks: picks.map(({ id }) => id) });
}

function canApprove(card) {
  if (!card || !isReady(card) || card.report.failed || state.trouble || performance.now() < looked.until) return false;
  const changed = Object.keys(editsOf(card)).length > 0;
  if (card.upkeep) return changed || card.rows.some((row) => row.kept);
  const nothingLeft = card.batch && card.rows.every((row) => row.dropped) && !Object.keys(card.report.diffs).length;
  return !nothingLeft && (changed || !card.report.problems.length);
}

function modeActions(card) {
  const leave = (label) => ({ name: "Esc", keys: ["Escape"], label, run: () => enter("read") });
  const confirm = (label, run, off = false) => ({ name: "Enter", label, run, kind: "primary", off });
  if (state.mode === "edit") return [{ ...confirm("Keep the edit", () => enter("read")), keys: ["Enter", "Escape"] }];
  if (state.mode === "ask") {
    const next = () => ask(state.field.label, [...state.suggestions.slice(1), state.suggestions[0]], state.confirm, state.then);
    const suggest = state.suggestions.length > 1 ? [{ name: "↓", keys: ["ArrowDown"], label: "Suggest", run: next }] : [];
    return [...suggest, confirm(state.confirm, () => state.then($("field").value.trim())), leave("Cancel")];
  }
  const run = () => {
    commands.supersede(card, state.picks);
    if (!card.batch) approve(inView());
  };
  const picked = card.row.nearest.some(({ id, replaceable }) => replaceable && state.picks.includes(id));
  const off = !card.batch && !(picked && isReady(card) && performance.now() >= looked.until);
  return [confirm(card.batch ? "Supersede on approval" : "Approve and supersede", run, off), leave("Cancel")];
}

function rowActions(card) {
  const { row, rows, batch, upkeep } = card;
  const does = (name, label, command, off = false) => ({ name, label, off, run: () => commands[command](card, {}) });
  const step = (name, key, label, by) => ({ name, keys: [key], label, repeats: true, run: () => moveTo(card, row.at + by) });
  const flagged = rows.filter((each) => each.flags.length || each.problem);
  const twin = row.nearest.find((other) => other.joinable && other.relation !== "related");
  return [
    batch && step("↓", "ArrowDown", "", 1),
    batch && step("↑", "ArrowUp", "", -1),
    batch && does("Y", upkeep ? "Verify" : "Keep", "keep"),
    batch && does("D", upkeep ? "Invalidate" : "Drop", "drop"),
    batch && !upkeep && { ...does("Space", "Keep the screenful", "keepScreen"), keys: [" "] },
    batch && !upkeep && { name: "G", label: `For the ${state.reach}`, run: () => (state.reach = WIDER[state.reach]) },
    does("E", "Edit", "edit", !row.editable),
    does("P", row.pinned && state.reach === "row" ? "Unpin" : "Pin", "pin", !row.editable),
    does("F", "Paths", "paths", !row.editable),
    !upkeep && { name: "S", label: "Supersede", run: () => startSuperseding(card), off: !row.nearest.some((other) => other.replaceable) },
    does("Z", "Restore", "restore"),
    batch && { name: "N", label: "Next flagged", off: !flagged.length, run: () => moveTo(card, (flagged.find(({ at }) => at > row.at) ?? flagged[0]).at, "center") },
    twin && { name: "M", label: "Join", run: () => commands.join(card, { other: twin }) },
    card.proposals.length > 1 && does("X", "Not the same", "split"),
  ].filter(Boolean).map((action) => ({ ...action, forRow: true }));
}

function actions(card) {
  if (card && state.mode !== "read") return modeActions(card);
  const all = cards();
  const at = all.findIndex(({ id }) => id === card?.id);
  const turn = (name, key, label, to) => ({ name, keys: [name, key], label, repeats: true, off: !to, run: () => open(to.id) });
  const kept = card?.rows.filter((row) => !row.dropped).length;
  return [
    ...(card?.row ? rowActions(card) : []),
    { name: "A", label: card?.upkeep ? "Save" : card?.batch ? `Approve ${kept}` : "Approve", run: () => approve(card), off: !canApprove(card), kind: "primary" },
    { name: "R", label: "Reject", run: () => reject(card), off: !card?.report || card.upkeep },
    { name: "U", label: "Undo", run: undo, off: !state.sending && !state.decisions.some((each) => each.state === "held"), kind: "apart" },
    turn("K", "ArrowLeft", "Back", all[at - 1]),
    turn("J", "ArrowRight", "Next", all[at + 1]),
  ];
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (["Enter", " "].includes(event.key) && (event.shiftKey || event.target.matches("button, a, summary"))) return;
  const [card, pressed] = [inView(), event.key.toLowerCase()];
  const action = actions(card).find(({ name, keys }) => (keys ?? [name]).some((key) => key.toLowerCase() === pressed));
  const number = /^[1-9]$/.test(pressed) ? pressed - 1 : null;
  const target = state.mode === "supersede" && card.row.nearest.filter((other) => other.replaceable)[number];
  if (action) {
    event.preventDefault();
    state.said = null;
    // A key that is held down moves on, but never decides.
    if (!action.off && (!event.repeat || action.repeats)) action.run();
    else if (action.name === "A" && card && !isReady(card)) say("Not yet: its claims are still being compared.");
  } else if (target) commands.pick(card, { other: target });
  else if (card && number !== null && state.mode === "read") commands.choose(card, { number });
  else return;
  render();
});

addEventListener("command", ({ detail: command }) => {
  state.said = null;
  if (command.at !== undefined && !(command.name === "pick" && command.at === state.cursor)) {
    enter("read", { cursor: command.at, reach: command.reach ?? "row" });
  }
  const card = inView();
  if (command.name !== "press") commands[command.name](card, command);
  else actions(card).find(({ name, off }) => name === command.key && !off)?.run();
  render();
});

document.querySelector("main").addEventListener("scroll", () => noteSeen(inView()), { passive: true });
follow(render);
