// Adding, copying, repeating, nudging and deleting fields.

import { $ } from "../common/dom.js";
import { say } from "../common/language.js";
import { change, changeSelected, pageOf, pageSize, select, selectedEntry, state } from "./draft.js";
import { drawn, resize, setCells } from "./fitting.js";
import { around, boxesOf, cellOf, inRows, move, overlap, rounded } from "./geometry.js";
import { printedPlaces, revealSelected } from "./paper.js";

const FIRST_PLACE = [20, 52, 111, 8]; // mm: 16 cells, under the heading that bukva prints
const ROW = 18; // mm from one new field to the next, with room for a label
const MARGIN = 20; // mm at the page's foot
const BETWEEN_REPEATS = 3; // mm

const takenBoxes = () => state.draft.entries.filter((entry) => pageOf(entry) === state.page).flatMap(boxesOf);

export function unusedName(wanted, own) {
  const names = new Set(state.draft.entries.filter((entry) => entry !== own).map(({ keys }) => keys.name));
  let name = wanted;
  for (let number = 2; names.has(name); number++) name = `${wanted} ${number}`;
  return name;
}

function insert(entry) {
  const index = state.selected < 0 ? state.draft.entries.length : state.selected + 1;
  change((draft) => draft.entries.splice(index, 0, entry));
  select(index);
  revealSelected();
}

export function addDrawn(box, places = printedPlaces()) {
  const name = unusedName(say("newField"));
  insert({
    origin: null,
    keys: { name, label: name, ...drawn(box, places), ...(state.page > 1 && { page: state.page }) },
  });
  if (matchMedia("(hover)").matches) $("properties").elements.label.select();
}

/** The first spot at or under `box` where no field is. */
function freeUnder(box) {
  const taken = takenBoxes();
  let top = box[1];
  while (
    top + box[3] + ROW < pageSize()[1] - MARGIN &&
    taken.some((other) => overlap([box[0], top - 5, box[2], box[3] + 7], other))
  )
    top += ROW;
  return box.with(1, top);
}

/** On the first printed cells that no field has, or else on free paper. */
export function addField() {
  const taken = takenBoxes();
  const [row] = inRows(printedPlaces().filter((place) => !taken.some((other) => overlap(place, other))));
  const end = row?.findIndex((place, index) => index && place[0] > row[index - 1][0] + 2 * row[index - 1][2]);
  const cells = row?.slice(0, end > 0 ? end : undefined);
  addDrawn(
    cells
      ? around(cells)
      : freeUnder(FIRST_PLACE.with(2, Math.min(FIRST_PLACE[2], pageSize()[0] - 2 * MARGIN))),
    cells,
  );
}

export function copyField() {
  if (!selectedEntry()) return;
  const copy = { ...structuredClone(selectedEntry()), origin: null };
  const box = around(boxesOf(copy));
  move(copy, [0, freeUnder(box)[1] - box[1]]);
  const name = unusedName(copy.keys.name);
  if (copy.keys.label === copy.keys.name) copy.keys.label = name;
  copy.keys.name = name;
  insert(copy);
}

/** One more repeat. The first goes to the next printed row, if there is one. */
export const repeatField = () =>
  changeSelected((entry) => {
    const { keys } = entry;
    const [[x, y, , height]] = boxesOf(entry);
    const below = printedPlaces().filter((place) => Math.abs(place[0] - x) < 1 && place[1] > y + height - 1);
    const next = Math.min(...below.map((place) => place[1] - y));
    keys.step ??= [0, rounded(next < 4 * height ? next : height + BETWEEN_REPEATS)];
    keys.repeat = (keys.repeat ?? 1) + 1;
  });

export function deleteField() {
  if (!selectedEntry()) return;
  changeSelected((entry, draft) => draft.entries.splice(state.selected, 1));
  select(-1);
}

export const nudge = (by) => changeSelected((entry) => move(entry, by), "nudge");

/** Longer by a cell, or by a millimetre where there are none. */
export const grow = ([across, down]) =>
  changeSelected((entry) => {
    const { keys } = entry;
    const [[x, y, width, height]] = boxesOf(entry);
    if (keys.size)
      keys.size = [keys.size[0] + across, keys.size[1] + down].map((side) => rounded(Math.max(2, side)));
    else if (across && keys.cells && keys.type !== "checkbox")
      setCells(keys, Math.max(1, keys.cells + across));
    else
      resize(
        entry,
        [
          x,
          y,
          width + across * (keys.boxes || keys.type === "checkbox" ? 1 : cellOf(keys).pitch[0]),
          height + down,
        ],
        [],
      );
  }, "grow");
