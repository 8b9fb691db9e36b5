// Rectangles, which are [x, y, width, height] in mm, and the keys of a template that place a field.

const EVEN = 0.6; // mm by which printed cells may stray from an even row
const USUAL_CELL = [6, 8];
export const ROW_KEYS = ["cells", "cell", "pitch", "groups", "gap", "bubbles"];

export const rounded = (length) => Math.round(length * 100) / 100;
export const shifted = ([x, y, ...size], [across, down]) => [rounded(x + across), rounded(y + down), ...size];
export const centre = ([x, y, width, height]) => [x + width / 2, y + height / 2];
export const holds = ([x, y, width, height], [left, top]) =>
  left >= x && left <= x + width && top >= y && top <= y + height;

export const overlap = (one, other) =>
  [0, 1].every(
    (axis) => one[axis] < other[axis] + other[axis + 2] && other[axis] < one[axis] + one[axis + 2],
  );

export function around(boxes) {
  const [x, y] = [0, 1].map((axis) => Math.min(...boxes.map((box) => box[axis])));
  const [right, bottom] = [0, 1].map((axis) => Math.max(...boxes.map((box) => box[axis] + box[axis + 2])));
  return [x, y, right - x, bottom - y].map(rounded);
}

/** The rectangle of each of an entry's repeats. */
export function boxesOf({ keys, outline }) {
  const corner = Array.isArray(keys.at) ? keys.at : [20, 20];
  return outline?.fields?.map(({ cells }) => around(cells)) ?? [[...corner, ...USUAL_CELL]];
}

export function cellOf(keys) {
  const cell = keys.cell ?? USUAL_CELL;
  const pitch = keys.pitch ?? cell[0] + 1;
  return { cell, pitch: Array.isArray(pitch) ? pitch : [pitch, 0] };
}

/** Moves an entry, and its outline too so that it need not wait for the server. */
export function move({ keys, outline }, by) {
  if (keys.boxes) keys.boxes = keys.boxes.map((box) => shifted(box, by));
  else keys.at = shifted(keys.at ?? [20, 20], by);
  for (const field of outline?.fields ?? []) field.cells = field.cells.map((cell) => shifted(cell, by));
}

/** Printed places as rows, from the top, each from the left. */
export function inRows(places) {
  const rows = [];
  for (const place of places.toSorted((one, other) => one[1] - other[1])) {
    const [first] = rows.at(-1) ?? [];
    if (first && place[1] < first[1] + first[3] / 2) rows.at(-1).push(place);
    else rows.push([place]);
  }
  return rows.map((row) => row.sort((one, other) => one[0] - other[0]));
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The keys for these cells: an even row, perhaps in groups, or else each box by itself. */
export function keysOfCells(cells) {
  const cell = [2, 3].map((side) => rounded(mean(cells.map((each) => each[side]))));
  const steps = cells.slice(1).map((each, index) => each[0] - cells[index][0]);
  const isGap = (step) => step > Math.min(...steps) + 2 * EVEN;
  const pitch = steps.length ? mean(steps.filter((step) => !isGap(step))) : cell[0] + 1;
  const gap = steps.some(isGap) ? mean(steps.filter(isGap)) - pitch : 0;
  const groups = [1];
  for (const step of steps) groups.push(isGap(step) ? 1 : groups.pop() + 1);
  const [x, y] = [cells[0][0], mean(cells.map((each) => each[1]))];
  const expected = (index) => [
    x + index * pitch + gap * steps.slice(0, index).filter(isGap).length,
    y,
    ...cell,
  ];
  const isEven = cells.every((each, index) =>
    expected(index).every((length, at) => Math.abs(length - each[at]) <= EVEN),
  );
  if (!isEven) return { boxes: cells.map((each) => each.slice(0, 4).map(rounded)) };
  const grouping = gap ? { groups, gap: rounded(gap) } : {};
  const width = Math.min(cell[0], rounded(pitch));
  return {
    at: [x, y].map(rounded),
    cells: cells.length,
    cell: [width, cell[1]],
    pitch: rounded(pitch),
    ...grouping,
  };
}
