// The buttons that download the table.

import { here, within } from "../common/address.js";
import { download } from "../common/api.js";
import { $, button } from "../common/dom.js";
import { say } from "../common/language.js";

/** Fills the element `id`. Nothing is downloaded unless `isSettled` says that no edit is waiting. */
export function showExports(id, isSettled = () => true) {
  const offer = (format, text, className) =>
    button(
      text,
      () =>
        isSettled() &&
        download(within(`batch/table.${format}?translate=true`), `${here.project || "table"}.${format}`),
      className,
    );
  const forPrograms = here.project ? "" : offer("jsonl", "JSONL");
  $(id).replaceChildren(
    offer("xlsx", say("toExcel"), id === "review-exports" ? "" : "primary"),
    offer("csv", "CSV"),
    forPrograms,
  );
}
