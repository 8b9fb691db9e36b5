// The selected field's name, type and rules, as a form. A control's name is the key that it sets.

import { $, element } from "../common/dom.js";
import { say } from "../common/language.js";
import { unusedName } from "./commands.js";
import { changeSelected, hasBlank, selectedEntry, state } from "./draft.js";
import { isMark, isPicture, lookOf, setCells, setLook, setType, sum } from "./fitting.js";
import { boxesOf, cellOf, rounded } from "./geometry.js";
import { entryTitle } from "./paper.js";

const controls = $("properties").elements;
let keysOfType = {};

const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
const inRow = (keys) => !keys.size && !keys.boxes;
const isWritten = ({ type }) => !isMark(type) && !isPicture(type);
const cellCount = ({ keys, outline }) =>
  keys.cells ?? (keys.groups ? sum(keys.groups) : outline?.fields?.[0].cells.length);

/** Which controls a field has. The others show whenever its type takes their key. */
const SHOWN = {
  look: isWritten,
  shape: (keys) => isMark(keys.type),
  options: (keys) => keys.type === "choice",
  one_of: (keys) => isWritten(keys),
  cells: (keys) => inRow(keys) && isWritten(keys),
  lines: (keys) => keys.size && isWritten(keys),
  at: (keys) => !keys.boxes,
  size: (keys) => keys.size,
  cell: inRow,
  pitch: (keys) => inRow(keys) && keys.type !== "checkbox",
  groups: (keys) => inRow(keys) && isWritten(keys),
  gap: (keys) => keys.groups,
  bubbles: (keys) => typeof keys.bubbles === "number",
  task: (keys) => keys.replaces,
};

/** What a control shows, where that is not just its key. */
const READ = {
  label: entryTitle,
  look: ({ keys }) => lookOf(keys),
  shape: ({ keys }) => keys.shape ?? "box",
  cells: cellCount,
  cell: ({ keys }) => cellOf(keys).cell,
  pitch: ({ keys }) => cellOf(keys).pitch,
  groups: ({ keys }) => keys.groups?.join(" "),
  options: (entry) =>
    READ.one_of(entry) ??
    Array.from({ length: entry.keys.boxes?.length ?? cellCount(entry) }, (_, index) => index + 1).join("\n"),
  one_of: ({ keys }) =>
    typeof keys.one_of === "string" ? say("listInFile", keys.one_of) : keys.one_of?.join("\n"),
  min_confidence: ({ keys }) => keys.min_confidence && rounded(100 * keys.min_confidence),
};

/** What a control changes, where that is not just its key. */
const WRITE = {
  label(entry, label, draft) {
    const { name } = entry.keys;
    // A name that nobody chose follows the label. Any other is kept, as tables and programs may rely on it.
    if (label.trim() && (entry.origin === null || name === entry.keys.label || /^field_?\d*$/.test(name)))
      WRITE.name(entry, unusedName(label.trim(), selectedEntry()), draft);
    put(entry.keys, "label", label);
  },
  name({ keys }, name, { entries }) {
    if (!name) return;
    const isShared = entries.some((other) => other.keys !== keys && other.keys.name === keys.name);
    for (const other of isShared ? [] : entries)
      for (const key of ["replaces", "task"]) if (other.keys[key] === keys.name) other.keys[key] = name;
    keys.name = name;
  },
  type: (entry, type) => setType(entry.keys, type, boxesOf(entry)[0], keysOfType[type], !hasBlank()),
  look: (entry, look) => setLook(entry.keys, look, boxesOf(entry)[0]),
  cells: ({ keys }, count) => count >= 1 && setCells(keys, count),
  options({ keys }, text) {
    if (!lines(text).length) return;
    keys.one_of = lines(text);
    if (inRow(keys) && keys.cells) setCells(keys, keys.one_of.length);
  },
  one_of: ({ keys }, text) => put(keys, "one_of", lines(text).length > 0 && lines(text)),
  groups({ keys }, text) {
    const groups = text.match(/[1-9]\d*/g)?.map(Number);
    keys.cells = groups ? sum(groups) : cellCount({ keys });
    put(keys, "groups", groups ?? "");
  },
  repeat({ keys }, count) {
    if (count >= 1) keys.repeat = count;
  },
  replaces({ keys }, name) {
    put(keys, "replaces", name);
    if (!name) delete keys.task;
  },
  min_confidence: ({ keys }, share) => put(keys, "min_confidence", share === "" ? "" : share / 100),
};

function put(keys, key, value) {
  if (value === "" || value === false) delete keys[key];
  else keys[key] = value;
}

function write({ target }) {
  const [key, side] = target.name.split(".");
  const typed =
    target.type === "checkbox"
      ? target.checked
      : target.type === "number" && target.value
        ? Number(target.value)
        : target.value;
  changeSelected(
    (entry, draft) => {
      if (WRITE[key]) WRITE[key](entry, typed, draft);
      else if (!side) put(entry.keys, key, typed);
      else if (typed !== "")
        entry.keys[key] = (READ[key]?.(entry) ?? entry.keys[key] ?? [0, 0]).with(side, typed);
    },
    target.matches("select, [type=checkbox]") ? "" : target.name,
  );
}

/** A single repeat is the field itself, once the user has finished typing the number. */
function dropLoneRepeat() {
  changeSelected(
    ({ keys }) => keys.repeat === 1 && ["repeat", "step", "start"].forEach((key) => delete keys[key]),
    "repeat",
  );
}

export function startProperties(types) {
  keysOfType = types;
  controls.type.replaceChildren(
    ...Object.keys(types).map((value) => element("option", { value }, say(`type.${value}`))),
  );
}

export function showProperties() {
  const entry = selectedEntry();
  $("properties").hidden = !entry;
  if (!entry) return;
  const { keys } = entry;
  const others = new Map(
    state.draft.entries
      .filter((other) => other !== entry)
      .map((other) => [other.keys.name, entryTitle(other)]),
  );
  for (const key of ["replaces", "task"]) {
    const named = [
      ["", say("nothing")],
      ...others,
      ...(keys[key] && !others.has(keys[key]) ? [[keys[key], keys[key]]] : []),
    ];
    controls[key].replaceChildren(...named.map(([value, title]) => element("option", { value }, title)));
  }
  for (const control of [...controls].filter(({ name }) => name)) {
    const [key, side] = control.name.split(".");
    control.closest("label").hidden = !(SHOWN[key]
      ? SHOWN[key](keys)
      : (keysOfType[keys.type]?.includes(key) ?? true));
    const value = READ[key] ? READ[key](entry) : keys[key];
    const isBeingTyped =
      control === document.activeElement &&
      control.dataset.entry === String(state.selected) &&
      !control.matches("select");
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (!isBeingTyped) control.value = (side ? value?.[side] : value) ?? "";
    control.dataset.entry = state.selected;
  }
  controls.one_of.disabled = controls.options.disabled = typeof keys.one_of === "string";
  $("repeats").hidden = !keys.repeat;
}

$("properties").oninput = write;
$("properties").onsubmit = (event) => event.preventDefault();
controls.repeat.onchange = dropLoneRepeat;
