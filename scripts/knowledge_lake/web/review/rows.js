// Draws a card's facts: one in full, or a batch as a table.

import { button, chip, counted, el, key } from "./dom.js";
import { headingOf, reached, state } from "./state.js";

const RELATIONS = { conflict: "Conflict", unsure: "May conflict", duplicate: "Duplicate", near: "May be the same", related: "Related" };
const ACTIONS = { add: "New fact", rewrite: "Rewrite", invalidate: "Invalidate", verify: "Verify", edit: "Edit" };
const STATES = { served: "served", approved: "just approved", pending: "also pending", here: "in this batch" };

const placeOf = (row) => `topic ${row.topic} · ${row.paths.length ? `for ${row.paths.join(", ")}` : "applies anywhere"}`;
const same = (one, other) => one[0] === other[0] && one[1] === other[1];
const among = (details) => (detail) => details.some((other) => same(detail, other));
const shared = (rows) => rows[0].details.filter((detail) => rows.every((row) => among(row.details)(detail)));

// What all the rows of a batch, a file or a heading have in common is said once, above them.
export function rowParts(card) {
  if (!card.batch) return card.rows.map((row) => rowPart(card, row, [], null));
  if (!card.rows.length) return [];
  const selected = new Set(state.reach === "row" ? [] : reached(card.rows, card.row, state.reach));
  const everywhere = card.upkeep ? [] : shared(card.rows);
  const parts = [everywhere.length && [forAll, everywhere]];
  for (const rows of runs(card.rows, "file")) {
    const [{ file, at }] = rows;
    const said = file ? [...everywhere, ["Source", file]] : everywhere;
    const inFile = file ? shared(rows).filter((detail) => !among(said)(detail)) : [];
    if (file) parts.push([group, { reach: "file", at, title: file, about: [counted(rows.length, "fact"), ...inFile.map((each) => each.join(": "))].join(" · ") }]);
    let above = null;
    for (const under of runs(card.rows, "heading", rows)) {
      const places = [...Map.groupBy(under, placeOf)].sort((one, other) => other[1].length - one[1].length);
      const place = card.upkeep ? null : places[0][0];
      const title = headingOf(under[0]).replaceAll(" > ", " › ");
      if (place) parts.push([group, { reach: "heading", at: under[0].at, title, about: place === above ? "" : place }]);
      above = place;
      parts.push(...under.map((row) => rowPart(card, row, [...said, ...inFile], place, selected.has(row))));
    }
  }
  return parts;
}

function* runs(all, reach, within = all) {
  for (let at = within[0].at; at <= within.at(-1).at; ) {
    const run = reached(all, all[at], reach);
    at += run.length;
    yield run;
  }
}

function rowPart(card, row, said, place, selected) {
  const current = row === card.row;
  const { at, action, body, topic, pinned, kept, dropped, problem, editable } = row;
  if (current && state.mode === "edit") {
    // Its values leave out what is typed, so that it is not remade at each letter.
    const editor = () => editing(row, card.batch);
    return [editor, at, card.shown.id];
  }
  const choosing = current && state.mode === "supersede";
  const targets = row.nearest.filter((other) => other.replaceable);
  const nearest = (card.batch && !choosing ? row.flags : row.nearest).map((other) =>
    choosing && other.replaceable ? { ...other, digit: targets.indexOf(other) + 1, picked: state.picks.includes(other.id) } : other,
  );
  const details = row.details.filter((detail) => !among(said)(detail));
  if (typeof dropped === "string") details.unshift(["Reason", dropped]);
  if (!card.batch) details.unshift(["Applies to", row.paths.join(", ") || "any file"]);
  const edited = ["body", "topic", "paths"].some((name) => name in row.edits);
  const values = { at, action, body, topic, pinned, kept, dropped, problem, editable, edited, nearest, details };
  if (!card.batch) return [single, values];
  return [line, { ...values, current, selected, upkeep: card.upkeep, place: placeOf(row) !== place && placeOf(row) }];
}

const tool = (label, name, at, reach = "row", more = {}) => button(`button.${name}`, { name, at, reach }, { tabIndex: -1, ...more }, label);
const inWords = (details) => details.map(([name, text]) => el("span", { dir: "auto" }, el("b", {}, name), ` ${text}`));
const forAll = (details) => el("p.about.all", {}, "All of them:", inWords(details));
const alert = (text) => text && el("p.alert", { role: "alert" }, text);

function group({ reach, at, title, about }) {
  const tools = ["Keep", "Drop", "Pin", "Paths"].map((label) => tool(label, label.toLowerCase(), at, reach));
  return el(`div.group.${reach}`, {}, el("div", {}, el(reach === "file" ? "h2" : "h3", { dir: "auto" }, title), el("small", {}, about)), el("div.tools", {}, tools));
}

function line(row) {
  const { at, editable, upkeep } = row;
  const mark = (sign, name, label, on) => tool(sign, name, at, "row", { ariaLabel: label, title: label, ariaPressed: String(Boolean(on)) });
  const marks = ["kept", "dropped", "current", "selected"].filter((name) => row[name]).join(".");
  const onclick = () => dispatchEvent(new CustomEvent("command", { detail: { name: "point", at } }));
  return el(
    `div.fact.line.${marks}`,
    { at, onclick, ariaCurrent: String(row.current) },
    el("div.marks", {}, mark("✓", "keep", upkeep ? "Verify" : "Keep", row.kept), mark("✕", "drop", upkeep ? "Invalidate" : "Drop", row.dropped)),
    el(
      "div",
      {},
      el("div", {}, row.action !== "add" && !upkeep && chip(row.action, ACTIONS[row.action]), row.pinned && chip("pinned", "pinned"), row.edited && chip("edited", "edited"), claim("span", row)),
      (row.place || row.details.length > 0) && el("p.about", {}, inWords(row.details), row.place && el("span", {}, row.place)),
      alert(row.problem),
      row.nearest.map((other) => neighbour(row, other)),
    ),
    el("div.tools", {}, editable && [tool("Edit", "edit", at), tool(row.pinned ? "Unpin" : "Pin", "pin", at), tool("Paths", "paths", at)]),
  );
}

function single(row) {
  return el(
    "div.fact.single",
    { at: row.at },
    el("h2", {}, chip(row.action, ACTIONS[row.action]), chip("topic", row.topic), row.pinned && chip("pinned", "pinned"), row.edited && chip("edited", "edited")),
    claim("p", row),
    alert(row.problem),
    row.nearest.map((other) => neighbour(row, other)),
    el("dl", {}, row.details.map(([name, text]) => [el("dt", {}, name), el("dd", { dir: "auto" }, text)])),
  );
}

function claim(tag, { body, dropped, action }) {
  return el(`${tag}.claim.${dropped || action === "invalidate" ? "struck" : ""}.${body.includes("```") ? "code" : ""}`, { dir: "auto" }, body);
}

function editing(row, batch) {
  const oninput = ({ target }) => dispatchEvent(new CustomEvent("command", { detail: { name: "type", field: target.name, value: target.value } }));
  return el(
    `div.fact.editor.${batch ? "" : "single"}`,
    { at: row.at, oninput },
    el("textarea.claim", { value: row.body, name: "body", ariaLabel: "Claim", dir: "auto" }),
    row.action !== "rewrite" && el("label", {}, "Topic ", el("input", { value: row.topic, name: "topic", autocomplete: "off" })),
  );
}

function neighbour(row, other) {
  const act = (name, label) => button("button", { name, at: row.at, other }, { tabIndex: -1 }, label);
  return el(
    `div.other.${other.relation}.${other.state === "here" ? "here" : ""}.${other.picked ? "picked" : ""}`,
    { title: other.body },
    other.digit && key(String(other.digit)),
    chip(other.relation, other.picked ? "Will be superseded" : RELATIONS[other.relation]),
    el("div", {}, el(`span.${other.picked ? "struck" : ""}`, { dir: "auto" }, marked(other, row.body)), el("small", {}, ` ${STATES[other.state]} · ${other.state === "here" ? (other.source ?? other.id) : other.id}`)),
    other.replaceable && act("pick", other.picked ? "Keep both" : "Supersede"),
    other.joinable && act("join", "Join"),
    other.state === "here" && act("visit", "Go to it"),
  );
}

// Marks the words in which another fact differs, if they are few enough to help.
function marked({ body, relation }, text) {
  const words = (whole) => whole.split(/([\p{L}\p{N}]+)/u);
  const ours = new Set(words(text.toLowerCase()));
  const differs = (word, at) => at % 2 === 1 && !ours.has(word.toLowerCase());
  const parts = words(body);
  if (relation === "related" || parts.filter(differs).length > parts.length / 4) return body;
  return parts.map((word, at) => (differs(word, at) ? el("mark", {}, word) : word));
}
