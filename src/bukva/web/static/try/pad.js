// The canvas to draw on with a mouse, a pen or a finger.

import { $, element } from "../common/dom.js";

const PEN = 13; // pixels of the canvas: about a ballpoint's share of a letter
const DOT = 22; // a tap's width: a pen set down leaves more ink than one that moves
const MARGIN = 60; // of paper around the drawing, or a stroke at its edge would pass for a box's border
const canvas = $("pad");
let isDrawing = false;

export const strokes = []; // each is a list of [x, y]

/** Where the pad lies in the picture that `drawing` gives. */
export const PAD_FRAME = [MARGIN, MARGIN, canvas.width, canvas.height];

function paint(target, margin) {
  const context = target.getContext("2d", { alpha: false, willReadFrequently: true });
  Object.assign(context, { fillStyle: "white", strokeStyle: "#1c2430", lineCap: "round", lineJoin: "round" });
  context.fillRect(0, 0, target.width, target.height);
  for (const stroke of strokes) {
    const [left, top] = stroke[0];
    context.lineWidth = stroke.every(([x, y]) => Math.hypot(x - left, y - top) < PEN / 2) ? DOT : PEN;
    context.beginPath();
    context.moveTo(left + margin - 0.1, top + margin); // a line of no length is not drawn
    for (const [x, y] of stroke) context.lineTo(x + margin, y + margin);
    context.stroke();
  }
}

function repaint() {
  paint(canvas, 0);
  $("pad-hint").hidden = strokes.length > 0;
}

/** The drawing as a PNG, or null while there is none. */
export function drawing() {
  if (!strokes.length) return null;
  const paper = element("canvas", { width: canvas.width + 2 * MARGIN, height: canvas.height + 2 * MARGIN });
  paint(paper, MARGIN);
  // toBlob waits until the browser is idle, which can take a second.
  const bytes = atob(paper.toDataURL().split(",")[1]);
  return new File([Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))], "drawing.png");
}

function extend(event) {
  const { left, top, width } = canvas.getBoundingClientRect();
  const onPad = (length) => Math.max(0, Math.min(canvas.width, (length * canvas.width) / width));
  strokes.at(-1).push([event.clientX - left, event.clientY - top].map(onPad));
  repaint();
}

/** Calls `changed` after each stroke. */
export function startPad(changed) {
  repaint();
  canvas.onpointerdown = (event) => {
    if (!event.isPrimary || event.button) return;
    canvas.setPointerCapture(event.pointerId);
    $("pad-boxes").replaceChildren();
    isDrawing = true;
    strokes.push([]);
    extend(event);
  };
  canvas.onpointermove = (event) => isDrawing && event.isPrimary && extend(event);
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!isDrawing || !event.isPrimary) return;
    isDrawing = false;
    changed();
  };
  $("pad-clear").onclick = () => {
    strokes.length = 0;
    repaint();
    changed();
  };
}
