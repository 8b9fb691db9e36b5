// The page on the screen: its picture, and the fields over it.

import { within } from "../common/address.js";
import { newestOnly, send } from "../common/api.js";
import { $, element, outline } from "../common/dom.js";
import { bare, hasBlank, pageOf, pageSize, state } from "./draft.js";
import { boxesOf } from "./geometry.js";

const HANDLES = ["nw", "ne", "sw", "se", "w", "e"];
const ZOOMS = [1, 1.5, 2.2, 3.2];
const fetchPage = newestOnly((page, draft) => send("POST", within(`template/pages/${page}`), draft));
let zoom = 0;
let blank = { name: "", picture: "", places: [] };
let samplePicture = "";

/** The printed cells, boxes and lines of the page on show: [x, y, width, height, shape]. */
export const printedPlaces = () => blank.places;

export const entryTitle = ({ keys }) => String(keys.label || keys.name || "");

export function onPage(box, className) {
  return outline(box, [0, 0, ...pageSize()], className);
}

/** Where a pointer is, in mm. */
export function pointOf({ clientX, clientY }) {
  const { left, top, width } = $("paper").getBoundingClientRect();
  return [clientX - left, clientY - top].map((pixels) => (pixels * pageSize()[0]) / width);
}

export function drawFields() {
  const [width, height] = pageSize();
  const shown = [...state.draft.entries.entries()].filter(([, entry]) => pageOf(entry) === state.page);
  const fields = shown.flatMap(([, entry]) => entry.outline?.fields ?? []);
  $("paper").style.aspectRatio = `${width} / ${height}`;
  $("paper-cells").setAttribute("viewBox", `0 0 ${width} ${height}`);
  $("paper-cells").firstElementChild.setAttribute(
    "d",
    fields.flatMap(({ cells, shape }) => cells.map((cell) => path(cell, shape))).join(""),
  );
  $("paper-fields").replaceChildren(
    ...shown.flatMap(([index, entry]) =>
      boxesOf(entry).map((box, repeat) => mark(entry, index, box, repeat)),
    ),
  );
}

function path([x, y, width, height], shape) {
  if (shape !== "round") return `M${x} ${y}h${width}v${height}h${-width}z`;
  const half = (across) => `a${width / 2} ${height / 2} 0 0 0 ${across} 0`;
  return `M${x} ${y + height / 2}${half(width)}${half(-width)}`;
}

function mark(entry, index, box, repeat) {
  const isSelected = index === state.selected;
  const made = onPage(
    box,
    [isSelected && "selected", entry.outline?.problem && "faulty"].filter(Boolean).join(" "),
  );
  Object.assign(made.dataset, { entry: index });
  made.title = entryTitle(entry);
  if (isSelected && !repeat) made.append(...HANDLES.map((handle) => element("b", { dataset: { handle } })));
  return made;
}

/** Lines across the page at these x and y; null for none. */
export function drawGuides([x, y] = []) {
  const [width, height] = pageSize();
  $("paper-cells").lastElementChild.setAttribute(
    "d",
    `${x == null ? "" : `M${x} 0v${height}`}${y == null ? "" : `M0 ${y}h${width}`}`,
  );
}

/** A form's own blank is fetched once; one that bukva prints changes with every edit. */
export async function drawPicture() {
  const draft = bare();
  const name = JSON.stringify([
    within(),
    state.page,
    hasBlank() ? [draft.settings.background, pageSize()] : draft,
  ]);
  if (name !== blank.name) blank = { name, ...(await fetchPage(state.page, draft)) };
  showUnder(samplePicture);
}

/** Lays a filled copy's picture under the fields, or the blank's if it is "". */
export function showUnder(picture) {
  samplePicture = picture;
  $("paper-picture").src = picture || blank.picture;
}

export function zoomBy(steps) {
  zoom = Math.max(0, Math.min(ZOOMS.length - 1, zoom + steps));
  $("paper").style.width = `${100 * ZOOMS[zoom]}%`;
  [$("zoom-out").disabled, $("zoom-in").disabled] = [zoom === 0, zoom === ZOOMS.length - 1];
  if (steps) revealSelected();
}

export const revealSelected = () =>
  $("paper-fields").querySelector(".selected")?.scrollIntoView({ block: "nearest", inline: "nearest" });
