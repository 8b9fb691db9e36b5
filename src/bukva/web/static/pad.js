// The canvas to draw on with a mouse, a pen or a finger.

import { $ } from "./dom.js";

const PEN = 13; // pixels of the canvas: about a ballpoint's share of a letter
const canvas = $("pad");
const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
let last = null;

export const PAD_FRAME = [0, 0, canvas.width, canvas.height];

/** The drawing as a PNG, or null while there is none. */
export function drawing() {
  if (!$("pad-hint").hidden) return null;
  // toBlob waits until the browser is idle, which can take a second.
  const bytes = atob(canvas.toDataURL().split(",")[1]);
  return new File([Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))], "drawing.png");
}

function clear() {
  context.fillStyle = "white";
  context.fillRect(...PAD_FRAME);
  $("pad-hint").hidden = false;
}

function lineTo(event) {
  const { left, top, width } = canvas.getBoundingClientRect();
  const point = [event.clientX - left, event.clientY - top].map((length) => (length * canvas.width) / width);
  context.beginPath();
  context.moveTo(...(last ?? point));
  context.lineTo(...point);
  context.stroke();
  last = point;
}

/** Calls `changed` after each stroke. */
export function startPad(changed) {
  Object.assign(context, { lineWidth: PEN, lineCap: "round", strokeStyle: "#1c2430" });
  clear();
  canvas.onpointerdown = (event) => {
    if (!event.isPrimary || event.button) return;
    canvas.setPointerCapture(event.pointerId);
    $("pad-hint").hidden = true;
    $("pad-boxes").replaceChildren();
    lineTo(event);
  };
  canvas.onpointermove = (event) => {
    if (last && event.isPrimary) lineTo(event);
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!last || !event.isPrimary) return;
    last = null;
    changed();
  };
  $("pad-clear").onclick = () => {
    clear();
    changed();
  };
}
