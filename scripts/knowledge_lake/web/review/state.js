// What the page knows, and what follows from it. Nothing here draws or calls the server.

export const UPKEEP = ":upkeep";

export const state = {
  store: "",
  proposals: null, // Until they are loaded.
  decisions: [], // The server's, in order.
  sending: null, // The ids of a decision that the server has yet to confirm.
  unfinished: {}, // The reviewer's work on each proposal, which outlasts the page.
  reports: new Map(),
  compared: new Map(),
  current: null, // The id of a proposal on the card in view.
  cursor: 0,
  reach: "row", // Or heading, or file: what the next key applies to.
  mode: "read",
};

export const underWay = (decision) => ["held", "working"].includes(decision.state);
export const workOn = (id) => (state.unfinished[id] ??= { edits: {}, dropped: {}, kept: {}, seen: {} });
export const own = (object, name) => (Object.hasOwn(object, name) ? object[name] : undefined);
Object.setPrototypeOf(state.unfinished, null);

// A card is one decision: a proposal, or several wordings of one claim.
export function cards() {
  const decided = new Set([...state.decisions.filter(underWay).flatMap(({ ids }) => ids), ...(state.sending ?? [])]);
  const open = new Map((state.proposals ?? []).filter(({ id }) => !decided.has(id)).map((each) => [each.id, each]));
  const first = ({ id, twin }) => {
    const joined = twin && (state.unfinished[id]?.joined ?? twin);
    return open.get(joined)?.twin ? joined : id;
  };
  return [...Map.groupBy(open.values(), first)].map(([id, proposals]) => {
    const shown = proposals.find((each) => each.id === state.unfinished[id]?.chosen) ?? proposals[0];
    return { id, proposals, shown };
  });
}

export const cardOf = (id) => cards().find((card) => card.proposals.some((each) => each.id === id));
export const keyOf = ({ id, commit }) => `${id} ${commit}`;

// The card in view, with its rows as the reviewer has left them. Nothing but these rows is ever decided on.
export function inView() {
  const card = cardOf(state.current);
  if (!card) return null;
  const report = state.reports.get(keyOf(card.shown));
  const upkeep = card.id === UPKEEP;
  const rows = (report?.rows ?? []).map((fact, at) => rowOf(card, fact, at));
  const byId = new Map(rows.map((row) => [row.id, row]));
  for (const row of rows) addNeighbours(card, row, byId);
  return { ...card, report, rows, upkeep, batch: upkeep || rows.length > 1, row: rows[Math.min(state.cursor, rows.length - 1)] };
}

function rowOf(card, fact, at) {
  const work = workOn(card.shown.id);
  const { supersedes = [], ...edits } = own(work.edits, fact.id) ?? {};
  const row = { ...fact, ...edits, original: fact, edits, at, wanted: supersedes };
  row.editable = ["add", "rewrite", "upkeep"].includes(fact.action);
  row.dropped = own(work.dropped, fact.id) ?? false; // True, or the reason to invalidate it.
  row.kept = !row.dropped && Boolean(work.kept[fact.fingerprint]);
  row.needsComparing = row.editable && !row.dropped && (card.id !== UPKEEP || Object.keys(edits).length > 0);
  row.question = JSON.stringify([keyOf(card.shown), fact.fingerprint, row.body, row.topic, row.paths]);
  return row;
}

function addNeighbours(card, row, byId) {
  const answer = row.needsComparing ? state.compared.get(row.question) : { nearest: [] };
  const holds = (other) => {
    if (other.state !== "here") return !card.proposals.some(({ id }) => id === other.proposal);
    const sibling = byId.get(other.id);
    return sibling && !sibling.dropped && sibling.body.trim() === other.body;
  };
  row.compared = Boolean(answer);
  row.problem = answer?.problem;
  row.nearest = (answer?.nearest ?? []).filter(holds).map((other) => {
    const replaceable = card.id !== UPKEEP && ["served", "approved"].includes(other.state);
    const rival = other.proposal && state.proposals.find(({ id }) => id === other.proposal);
    const joinable = Boolean(card.shown.twin && rival?.twin) && other.relation !== "conflict";
    return { ...other, replaceable, joinable, picked: replaceable && row.wanted.includes(other.id) };
  });
  // Of the doubtful pairs within a batch, only the likeliest is worth a line.
  const doubtful = row.nearest.filter(({ state, relation }) => state === "here" && ["unsure", "near"].includes(relation));
  row.flags = row.nearest.filter((other) => other.picked || (other.relation !== "related" && doubtful.indexOf(other) < 1));
  // Both ends of a row have to be seen, and again once a conflict or a repeat turns up beside it.
  const grave = row.flags.filter(({ relation }) => ["conflict", "duplicate"].includes(relation));
  row.sights = [`${row.fingerprint}^`, row.fingerprint, ...grave.map(({ id }) => `${row.fingerprint} ${id}`)];
  row.seen = row.sights.every((sight) => workOn(card.shown.id).seen[sight]);
}

// The rows that a key or a button applies to.
export function reached(rows, row, reach) {
  if (reach === "row") return [row];
  const alike = (other) => other?.file === row.file && (reach === "file" || headingOf(other) === headingOf(row));
  let [start, end] = [row.at, row.at];
  while (alike(rows[start - 1])) start--;
  while (alike(rows[end + 1])) end++;
  return rows.slice(start, end + 1);
}

export const headingOf = (row) => row.heading || (row.file || row.action === "upkeep" ? "" : row.original.topic);

export function setField(card, row, name, value) {
  const { edits } = workOn(card.shown.id);
  const fields = { ...own(edits, row.id), [name]: value };
  if (JSON.stringify(value) === JSON.stringify(name === "supersedes" ? [] : row.original[name])) delete fields[name];
  if (Object.keys(fields).length) edits[row.id] = fields;
  else delete edits[row.id];
}

// What approving changes, by fact: its new fields, or null to leave it out.
export function editsOf(card) {
  const changes = card.rows.map((row) => {
    const picked = row.nearest.filter((other) => other.picked).map(({ id }) => id);
    const fields = { ...row.edits, ...(picked.length && { supersedes: [...row.supersedes, ...picked] }) };
    return [row.id, row.dropped ? null : fields];
  });
  return Object.fromEntries(changes.filter(([, fields]) => !fields || Object.keys(fields).length));
}
