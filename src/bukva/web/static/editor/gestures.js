// Drawing, moving and resizing fields with a mouse or a finger, snapping to the printed lines.

import { $ } from "../common/dom.js";
import { addDrawn } from "./commands.js";
import { changeSelected, pageOf, pageSize, select, selectedEntry, state } from "./draft.js";
import { resize } from "./fitting.js";
import { around, boxesOf, move, overlap, shifted } from "./geometry.js";
import { drawGuides, onPage, pointOf, printedPlaces } from "./paper.js";

const SNAP = 1.3; // mm: about as far as a hand misses by
const GRID = 0.5; // mm, where there is nothing to snap to
const NEAR = 6; // mm around a field within which printed lines attract it
const DRAG = 4; // pixels; a shorter move is a click
const LEAST = 2; // mm, a field's side
let gesture;

export function armDrawing(isArmed) {
  $("field-draw").ariaPressed = isArmed;
  $("paper").classList.toggle("drawing", isArmed);
}

/** By how much to shift `box` so that one of its `edges` on each axis meets a line, and those lines. */
function snap(box, edges, isFree) {
  const reach = [box[0] - NEAR, box[1] - NEAR, box[2] + 2 * NEAR, box[3] + 2 * NEAR];
  const others = state.draft.entries.filter(
    (entry) => entry !== selectedEntry() && pageOf(entry) === state.page,
  );
  const printed = printedPlaces().filter((place) => overlap(reach, place));
  const targets = printed.length ? printed : others.flatMap(boxesOf);
  const found = [0, 1].map((axis) => {
    if (isFree || !edges[axis].length) return [0, null];
    const misses = edges[axis].flatMap((end) =>
      targets
        .map((target) => target[axis] + end * target[axis + 2])
        .map((line) => [line - box[axis] - end * box[axis + 2], line]),
    );
    const [best] = misses
      .filter(([miss]) => Math.abs(miss) <= SNAP)
      .sort(([one], [other]) => Math.abs(one) - Math.abs(other));
    const edge = box[axis] + edges[axis][0] * box[axis + 2];
    return best ?? [Math.round(edge / GRID) * GRID - edge, null];
  });
  drawGuides(found.map(([, line]) => line));
  return found.map(([miss]) => miss);
}

function moved(box, by, isFree) {
  const onPaper = by.map((length, axis) =>
    Math.max(-box[axis], Math.min(pageSize()[axis] - box[axis] - box[axis + 2], length)),
  );
  const there = shifted(box, onPaper);
  return shifted(
    there,
    snap(
      there,
      [
        [0, 1],
        [0, 1],
      ],
      isFree,
    ),
  );
}

function resized(box, handle, by, isFree) {
  const edges = ["we", "ns"].map((sides) => [0, 1].filter((end) => handle.includes(sides[end])));
  const pulled = (start, lengths) => {
    const result = [...start];
    for (const [axis, [end]] of edges.entries()) {
      if (end === 1) result[axis + 2] = Math.max(LEAST, start[axis + 2] + lengths[axis]);
      if (end !== 0) continue;
      result[axis + 2] = Math.max(LEAST, start[axis + 2] - lengths[axis]);
      result[axis] += start[axis + 2] - result[axis + 2];
    }
    return result;
  };
  const there = pulled(box, by);
  return pulled(there, snap(there, edges, isFree));
}

function begin(event) {
  if (!event.isPrimary || event.button) return;
  const isArmed = $("paper").classList.contains("drawing");
  const index = isArmed ? -1 : Number(event.target.closest("[data-entry]")?.dataset.entry ?? -1);
  const handle = isArmed ? undefined : event.target.dataset.handle;
  // A finger scrolls the page, unless it is on the selected field or has been asked to draw.
  const isScrolling = event.pointerType === "touch" && !isArmed && (index < 0 || index !== state.selected);
  gesture = { from: pointOf(event), screen: [event.clientX, event.clientY], index, handle, isScrolling };
  if (isScrolling) return;
  $("paper").setPointerCapture(event.pointerId);
  if (index !== state.selected) select(index);
}

function drag(event) {
  if (!gesture || gesture.isScrolling || !event.isPrimary) return;
  const { from, screen, handle } = gesture;
  if (!gesture.box && Math.hypot(event.clientX - screen[0], event.clientY - screen[1]) < DRAG) return;
  const to = pointOf(event);
  const by = [to[0] - from[0], to[1] - from[1]];
  if (!selectedEntry()) {
    const box = around([from, to].map((point) => [...point, 0, 0]));
    gesture.box = resized(resized(box, "nw", [0, 0], event.altKey), "se", [0, 0], event.altKey);
  } else {
    const [box] = boxesOf(selectedEntry());
    gesture.box = handle ? resized(box, handle, by, event.altKey) : moved(box, by, event.altKey);
  }
  $("rubber").style.cssText = onPage(gesture.box).style.cssText;
  $("rubber").hidden = false;
}

function end(event) {
  if (!gesture || !event.isPrimary) return;
  const { box, handle, index, isScrolling } = gesture;
  gesture = undefined;
  $("rubber").hidden = true;
  drawGuides();
  if (event.type === "pointercancel") return;
  if (isScrolling) return select(index);
  if (!box) return;
  armDrawing(false);
  if (!selectedEntry()) return addDrawn(box);
  const [before] = boxesOf(selectedEntry());
  changeSelected((entry) =>
    handle ? resize(entry, box, printedPlaces()) : move(entry, [box[0] - before[0], box[1] - before[1]]),
  );
}

Object.assign($("paper"), {
  onpointerdown: begin,
  onpointermove: drag,
  onpointerup: end,
  onpointercancel: end,
});
// The browser may not yet have taken in a new `touch-action`, and would scroll instead.
$("paper").addEventListener(
  "touchstart",
  (event) => gesture && !gesture.isScrolling && event.preventDefault(),
  { passive: false },
);
