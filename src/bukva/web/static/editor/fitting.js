// Makes a field's keys suit a rectangle drawn on the page, another type or another look.

import { around, cellOf, centre, holds, inRows, keysOfCells, rounded, ROW_KEYS } from "./geometry.js";

const CELL_SIDES = [2, 40]; // mm, as a template allows
const WIDE = 2.2; // a lone box this many times wider than high is written across, and is no cell
const USUAL_CELLS = { date: [2, 2, 4], inn: [12], snils: [3, 3, 3, 2] };
const PLACE_KEYS = ["at", "size", "boxes", "lines", ...ROW_KEYS];

export const isMark = (type) => type === "checkbox" || type === "choice";
export const isPicture = (type) => type === "signature" || type === "barcode";
export const lookOf = (keys) => (keys.bubbles ? "bubbles" : keys.size ? (keys.shape ?? "box") : "cells");

const asCellSide = (length) => rounded(Math.max(CELL_SIDES[0], Math.min(CELL_SIDES[1], length)));
const isOpen = ([, , width, height, shape]) => shape === "line" || width > WIDE * height;
const openKeys = ([x, y, ...size]) => ({ at: [x, y].map(rounded), size: size.slice(0, 2).map(rounded) });

function placeAt(keys, place) {
  for (const key of PLACE_KEYS) if (!(key in place)) delete keys[key];
  Object.assign(keys, place);
  if (!isMark(keys.type) && !keys.bubbles && !(keys.size && keys.shape === "line")) delete keys.shape;
  if (keys.type === "choice") nameOptions(keys, place.boxes?.length ?? place.cells);
}

/** Gives a choice as many names as it has boxes. */
function nameOptions(keys, count) {
  if (Array.isArray(keys.one_of) && count)
    keys.one_of = Array.from({ length: count }, (_, index) => keys.one_of[index] ?? String(index + 1));
}

/** The keys of a new field in `box`. It takes the printed `places` within, and several like rows are repeats. */
export function drawn(box, places) {
  const inside = places.filter((place) => holds(box, centre(place)));
  const cells = inside.filter((place) => !isOpen(place));
  const all = inRows(cells.length ? cells : inside);
  const unlike = all.findIndex((row) => row.length !== all[0].length);
  const rows = unlike < 0 ? all : all.slice(0, unlike);
  const keys = { type: "text" };
  const [row] = rows;
  if (!row) {
    // On a printed blank, bare paper has no cells.
    if (places.length) placeAt(keys, openKeys(box));
    else stretch(keys, box);
    return keys;
  }
  const isLone = row.length === 1;
  if (isLone && isOpen(row[0]))
    Object.assign(keys, openKeys(row[0]), row[0][4] === "line" && { shape: "line" });
  else if (isLone && rows.length > 1)
    return { type: "choice", boxes: rows.map(([each]) => each.slice(0, 4).map(rounded)), ...shapeOf(row) };
  else if (isLone) Object.assign(keys, { type: "checkbox" }, keysOfCells(row), shapeOf(row));
  else Object.assign(keys, row[0][4] === "round" && { type: "choice" }, keysOfCells(row), shapeOf(row));
  if (rows.length > 1) {
    const step = [0, 1].map((axis) => rounded((rows.at(-1)[0][axis] - row[0][axis]) / (rows.length - 1)));
    Object.assign(keys, { repeat: rows.length, step });
  }
  return keys;
}

const shapeOf = ([[, , , , shape]]) => (shape === "round" ? { shape } : {});

/** Fits an entry into `box`: to the printed cells there, or else by adding and dropping cells. */
export function resize(entry, box, places) {
  const { keys } = entry;
  const rows = inRows(places.filter((place) => holds(box, centre(place)) && !isOpen(place)));
  if (keys.size) Object.assign(keys, openKeys(box));
  else if (rows.length === 1 && !keys.bubbles && keys.type !== "checkbox")
    placeAt(keys, keysOfCells(rows[0]));
  else if (keys.boxes) {
    const before = around(keys.boxes);
    const scaled = (length, at) =>
      ((at < 2 ? length - before[at] : length) * box[2 + (at % 2)]) / before[2 + (at % 2)];
    keys.boxes = keys.boxes.map((each) =>
      each.map((length, at) => rounded(scaled(length, at) + (at < 2 ? box[at] : 0))),
    );
  } else stretch(keys, box, entry.outline?.fields?.[0].cells.length);
}

/** A row of cells grows by more cells; options keep their number, and spread. */
function stretch(keys, [x, y, ...size], count) {
  const { cell, pitch } = cellOf(keys);
  const along = pitch[0] ? 0 : 1;
  keys.at = [x, y].map(rounded);
  if (keys.type === "checkbox") return void (keys.cell = size.map(asCellSide));
  if (!keys.bubbles) keys.cell = cell.with(1 - along, asCellSide(size[1 - along]));
  if (keys.type === "choice" && count > 1) {
    const step = rounded(Math.max(cell[along], (size[along] - cell[along]) / (count - 1)));
    return void (keys.pitch = along ? [0, step] : step);
  }
  const gaps = ((keys.groups?.length ?? 1) - 1) * (keys.gap ?? 3);
  setCells(keys, Math.max(1, Math.round((size[along] - gaps - cell[along]) / pitch[along]) + 1));
}

/** The last groups take up the difference. */
export function setCells(keys, count) {
  keys.cells = count;
  if (keys.type === "choice") nameOptions(keys, count);
  if (!keys.groups) return;
  const kept = [];
  for (const group of keys.groups.slice(0, -1)) if (sum(kept) + group < count) kept.push(group);
  keys.groups = [...kept, count - sum(kept)];
  if (!kept.length) delete keys.groups;
}

export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

export function setLook(keys, look, box) {
  if (look === "line" || look === "box") {
    keys.shape = look;
    return placeAt(
      keys,
      keys.size ? { ...openKeys(box), ...(keys.lines && { lines: keys.lines }) } : openKeys(box),
    );
  }
  delete keys.shape;
  delete keys.bubbles;
  if (keys.size || keys.boxes) {
    placeAt(keys, {});
    stretch(keys, box.with(3, Math.min(box[3], 10)));
  }
  if (look === "bubbles") {
    const side = Math.min(...cellOf(keys).cell, 5);
    Object.assign(keys, { cell: [side, side], bubbles: side + 1 });
  }
}

/** `allowed` are the keys that the type takes. On a page that bukva prints, the cells change to suit it. */
export function setType(keys, type, box, allowed, isPrinted) {
  const was = keys.type;
  keys.type = type;
  if (was === "choice") {
    if (!keys.boxes && keys.one_of) keys.cells ??= keys.one_of.length;
    delete keys.one_of;
  }
  if (!keys.size && !keys.boxes && !keys.groups) keys.cells ??= sum(USUAL_CELLS[was] ?? [1]);
  if (isMark(was) && !isMark(type)) delete keys.shape;
  if (isPicture(type)) placeAt(keys, openKeys(box));
  else if (type === "checkbox")
    placeAt(keys, {
      at: box.slice(0, 2),
      cell: isPrinted ? [6, 6] : (keys.size ?? cellOf(keys).cell).map(asCellSide),
    });
  else if (type === "choice" && isPrinted)
    placeAt(Object.assign(keys, { one_of: [..."АБВГ"] }), { at: box.slice(0, 2), cell: [6, 6], pitch: 18 });
  else if (type === "choice" && keys.size) setLook(keys, "cells", box);
  else if (isPrinted && !keys.size && !keys.boxes && USUAL_CELLS[type])
    Object.assign(keys, { groups: USUAL_CELLS[type], cells: sum(USUAL_CELLS[type]) });
  if (type === "choice" && !isPrinted) delete keys.one_of;
  if (isMark(type) && keys.shape === "line") delete keys.shape;
  for (const key of Object.keys(keys)) if (!allowed.includes(key)) delete keys[key];
}
