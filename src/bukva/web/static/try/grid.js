// The grid of cells that a classical recipe reads.

import { $, element } from "../common/dom.js";
import { say } from "../common/language.js";

let rows = [];

/** The cells as "0011000*0100100*...". */
export const bitmap = () => rows.map((row) => row.map((cell) => Number(cell.checked)).join("")).join("*");

function fill(bits = "") {
  const flat = bits.replaceAll("*", "");
  rows.flat().forEach((cell, index) => (cell.checked = flat[index] === "1"));
}

/** Lays out a recipe's grid with its first example. Calls `changed` whenever a cell is. */
export function buildGrid({ grid: [columns, height], examples }, changed) {
  const cell = (y, x) => element("input", { type: "checkbox", ariaLabel: say("cell", y + 1, x + 1) });
  const load = (bits) => () => {
    fill(bits);
    changed();
  };
  rows = Array.from({ length: height }, (_, y) => Array.from({ length: columns }, (_, x) => cell(y, x)));
  $("grid").replaceChildren(...rows.flat());
  $("grid").style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
  $("grid").onchange = changed;
  $("grid-clear").onclick = load("");
  $("examples").replaceChildren(
    ...Object.entries(examples).map(([label, bits]) => element("button", { onclick: load(bits) }, label)),
  );
  fill(Object.values(examples)[0]);
}
