// The template being edited, with its undo history.
//
// A draft is {base, settings, entries}: the TOML that it was opened from, its top-level keys, and for each
// [[field]] its `keys` and its `origin` in `base`. The server turns it back into TOML, and works out each entry's
// `outline`: {fields: [{name, cells, shape}], problem}.

import { within } from "../common/address.js";
import { newestOnly, send } from "../common/api.js";
import { recall, remember } from "../common/remembered.js";

const MOST_UNDOS = 200;
const A4 = [210, 297];

// The draft outlasts the view, as answers that are on their way still refer to it.
export const state = { draft: null, isOpen: false, selected: -1, page: 1, pages: 1, problem: "" };
export const events = new EventTarget(); // "change" at once, and "checked" when the server has seen it
let [undos, redos] = [[], []];
let saved, revision, lastGroup;

export const selectedEntry = () => state.draft.entries[state.selected];
export const pageSize = () => state.draft.settings.page ?? A4;
export const hasBlank = () => Boolean(state.draft.settings.background?.length);
export const pageOf = (entry) => entry.keys.page ?? 1;
export const canUndo = () => undos.length > 0;
export const canRedo = () => redos.length > 0;

export function bare({ base, settings, entries } = state.draft) {
  return { base, settings, entries: entries.map(({ origin, keys }) => ({ origin, keys })) };
}

export const isDirty = () => state.isOpen && JSON.stringify(bare()) !== saved;

/** Starts on the project's saved template, or on this tab's unsaved changes to it. */
export function begin(template) {
  const unsaved = recall("draft");
  [undos, redos, saved, revision] = [[], [], JSON.stringify(bare(template.draft)), template.revision];
  Object.assign(state, { isOpen: true, selected: -1, page: 1, problem: "" });
  return show(unsaved?.revision === revision ? unsaved.draft : template.draft);
}

const check = newestOnly((draft) => send("POST", within("template/outline"), draft));

async function show(draft) {
  state.draft = draft;
  state.selected = Math.min(state.selected, draft.entries.length - 1);
  remember("draft", isDirty() ? { revision, draft: bare() } : null);
  events.dispatchEvent(new Event("change"));
  const { entries, problem, pages } = await check(bare());
  // A faulty entry has no cells, and is shown where it last was.
  for (const [index, entry] of draft.entries.entries())
    entry.outline = { ...entries[index], fields: entries[index].fields ?? entry.outline?.fields };
  Object.assign(state, { problem, pages });
  events.dispatchEvent(new Event("checked"));
}

/** Lets `edit` change a copy of the draft. Changes in a row with the same `group` are undone as one. */
export function change(edit, group) {
  const draft = structuredClone(state.draft);
  edit(draft);
  if (JSON.stringify(bare(draft)) === JSON.stringify(bare())) return Promise.resolve();
  if (!group || group !== lastGroup) undos = [...undos, { ...state }].slice(-MOST_UNDOS);
  [redos, lastGroup] = [[], group];
  return show(draft);
}

export function changeSelected(edit, group) {
  if (selectedEntry())
    change((draft) => edit(draft.entries[state.selected], draft), group && `${group}/${state.selected}`);
}

function travel(from, to) {
  if (!from.length) return;
  to.push({ ...state });
  const { draft, selected, page } = from.pop();
  Object.assign(state, { selected, page });
  lastGroup = undefined;
  show(draft);
}

export const undo = () => travel(undos, redos);
export const redo = () => travel(redos, undos);
export const revert = () => change((draft) => Object.assign(draft, JSON.parse(saved)));

export function select(index) {
  state.selected = index;
  if (selectedEntry()) state.page = pageOf(selectedEntry());
  lastGroup = undefined;
  events.dispatchEvent(new Event("change"));
}

/** `overwrite` saves it even if the file has changed since it was opened. */
export async function save(overwrite = false) {
  const draft = bare();
  ({ revision } = await send("PUT", within("template"), { draft, revision: overwrite ? null : revision }));
  saved = JSON.stringify(draft);
  remember("draft", isDirty() ? { revision, draft: bare() } : null);
  events.dispatchEvent(new Event("change"));
}
