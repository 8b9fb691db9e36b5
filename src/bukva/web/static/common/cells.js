// A table whose cells can be typed in, walked with the keys and filled by pasting from a spreadsheet.

import { element } from "./dom.js";
import { say } from "./language.js";

const LEAST_WIDTH = 3; // characters
const LETTER = 1.15; // widths of a digit, on average
const STEPS = { ArrowDown: 1, Enter: 1, ArrowUp: -1 };

/**
 * `rows` hold {text, doubtful, rows, columns}; a place that a merged cell covers has 0 rows. They are changed in
 * place, and `changed` is called. `focused` is given each cell that gets the cursor.
 */
export function editableTable(rows, changed, focused = () => {}) {
  const inputs = rows.map((row, y) => row.map((cell, x) => cell.rows !== 0 && input(cell, y, x)));

  function write(y, x, text) {
    if (!inputs[y]?.[x]) return;
    Object.assign(rows[y][x], { text, doubtful: false });
    Object.assign(inputs[y][x], { value: text, className: "" });
    inputs[y][x].style.width = width(text);
  }

  function input(cell, y, x) {
    return element("input", {
      value: cell.text,
      style: { width: width(cell.text) },
      className: cell.doubtful ? "weak" : "",
      ariaLabel: say("cell", y + 1, x + 1),
      spellcheck: false,
      onfocus: () => focused(cell),
      oninput: ({ target }) => {
        write(y, x, target.value);
        changed();
      },
      onkeydown: (event) => {
        if (!STEPS[event.key]) return;
        event.preventDefault();
        if (event.key === "Enter" && cell.doubtful) event.target.oninput(event); // it has been checked
        const next = inputs[y + STEPS[event.key]]?.[x] || undefined;
        next?.focus();
        next?.select();
      },
      onpaste: (event) => {
        const pasted = event.clipboardData.getData("text").replace(/\r?\n$/, "");
        if (!/[\t\n]/.test(pasted)) return;
        event.preventDefault();
        for (const [down, line] of pasted.split(/\r?\n/).entries())
          for (const [across, text] of line.split("\t").entries()) write(y + down, x + across, text);
        changed();
      },
    });
  }

  const place = (cell, y, x) =>
    inputs[y][x] ? element("td", { rowSpan: cell.rows ?? 1, colSpan: cell.columns ?? 1 }, inputs[y][x]) : "";
  const lines = rows.map((row, y) => element("tr", {}, ...row.map((cell, x) => place(cell, y, x))));
  return element("div", { className: "scrolling" }, element("table", { className: "cells" }, ...lines));
}

const width = (text) => `${LETTER * Math.max(LEAST_WIDTH, text.length) + 2}ch`;
