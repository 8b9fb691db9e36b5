// The files open in Try: turning their pages, editing their tables, and taking their text away.

import { asJson, download, upload } from "../common/api.js";
import { editableTable } from "../common/cells.js";
import { $, element, loadImage, marked, onPress, outline, saveFile, tell } from "../common/dom.js";
import { say } from "../common/language.js";
import { keep, kept } from "./kept.js";
import { showReading } from "./result.js";

let files = [];
let place = { index: 0, page: 1, counts: [], edited: {} }; // counts: each file's pages; edited: tables by page
let options, reading; // of the page on show

const stem = () => files[0].name.replace(/\.[^.]*$/, "");
const keepPlace = () => keep("place", place);

export async function restoreFiles() {
  [files, place] = [(await kept("files")) ?? files, (await kept("place")) ?? place];
}

export function openFiles(chosen) {
  [files, place] = [chosen, { index: 0, page: 1, counts: [], edited: {} }];
  keep("files", files);
  keepPlace();
}

/** Moves a page on or back, into the next file at a file's end. */
function turn(step) {
  place.page += step;
  if (place.page < 1) place.page = place.counts[--place.index] ?? 1;
  else if (place.page > (place.counts[place.index] ?? 1)) [place.index, place.page] = [place.index + 1, 1];
  keepPlace();
}

function showPager() {
  const { index, page, counts } = place;
  const pages = counts[index] ?? 1;
  $("pager").hidden = !files.length;
  const parts = [
    files[index]?.name,
    files.length > 1 && say("fileOf", index + 1, files.length),
    pages > 1 && say("pageOf", page, pages),
  ];
  $("page-number").textContent = parts.filter(Boolean).join(" · ");
  $("page-back").hidden = $("page-on").hidden = files.length < 2 && pages < 2;
  $("page-back").disabled = !index && page === 1;
  $("page-on").disabled = index === files.length - 1 && page >= pages;
}

export function hideDocument() {
  $("document").hidden = $("take-away").hidden = true;
  $("tables").replaceChildren();
}

/** Reads and shows the open page. Gives its reading, and its file if it is one character, to be explained. */
export async function readDocument(wanted, fresh) {
  const { index, page } = place;
  const file = files[index];
  showPager();
  if (!file) return (hideDocument(), showReading(null), []);
  tell("verdict", say("working"), "busy");
  const countPages = ({ pages }) => {
    place.counts[index] = pages ?? 1;
    showPager();
  };
  const preview = await fresh(upload(`preview/${page}`, { ...wanted, file })).catch((error) => {
    countPages(error); // the other pages may be sound
    throw error;
  });
  const image = await fresh(loadImage(preview.picture, file.name));
  [options, reading] = [wanted, preview.reading];
  countPages(preview);
  showPage(image, preview.size);
  return [reading, preview.pages === 1 && reading.characters.length === 1 && { file }];
}

function showPage(image, [width, height]) {
  const frame = [0, 0, width, height];
  const name = `${place.index}/${place.page}`;
  const tables = (reading.tables = place.edited[name] ?? reading.tables ?? []);
  const boxes = showReading(reading, frame);
  const shown = marked(image, tables.length ? [] : boxes);
  shown.style.maxWidth = `min(${Math.max(width, 240)}px, ${width / height} * var(--picture-height))`;
  shown.classList.toggle("with-tables", tables.length > 0);
  $("document").replaceChildren(shown);
  const changed = () => {
    place.edited[name] = tables;
    keepPlace();
  };
  const point = (cell) => shown.lastChild.replaceChildren(cell.box ? outline(cell.box, frame, "chosen") : "");
  const note = element("p", { className: "muted" }, say("tableNote"));
  $("tables").replaceChildren(
    ...tables.map(({ rows }) => editableTable(rows, changed, point)),
    tables.length ? note : "",
  );
  $("document").hidden = false;
  $("take-away").hidden = !reading.text;
  $("tables-download").hidden = !tables.length;
}

/** The reading of each page of each file, with the user's edits. Pages that fail are named in a message. */
async function allPages() {
  if (files.length === 1 && place.counts[0] === 1) return [reading];
  const [pages, failures] = [[], []];
  for (const [index, file] of files.entries()) {
    const read = await upload("read", { ...options, file }).catch((error) =>
      error.status ? [{ error: error.message }] : Promise.reject(error),
    );
    failures.push(
      ...read
        .filter((page) => page.error)
        .map((page) => (page.file ? `${page.file}: ${page.error}` : page.error)),
    );
    for (const page of read.filter((each) => !each.error))
      pages.push({ ...page, tables: place.edited[`${index}/${page.page}`] ?? page.tables });
  }
  tell("try-message", failures.join("; "), "bad");
  return pages;
}

/** A table's rows are lines of the text, in order, and the only ones with tabs; they may have been edited. */
function textOf({ text, tables = [] }) {
  const rows = tables.flatMap((table) => table.rows).filter((row) => row.length > 1);
  const line = (row) => row.map((cell) => cell.text).join("\t");
  return text.replace(/^.*\t.*$/gm, (read) => (rows.length ? line(rows.shift()) : read));
}

function copy(text) {
  // The clipboard's newer interface is not there on a plain http:// address of the local network.
  addEventListener(
    "copy",
    (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault()),
    { once: true },
  );
  document.execCommand("copy");
  tell("try-message", say("copied"), "good");
}

/** Calls `changed` when another page is to be shown. */
export function startDocuments(changed) {
  $("page-back").onclick = () => changed(turn(-1));
  $("page-on").onclick = () => changed(turn(1));
  $("file-close").onclick = () => changed(openFiles([]));
  $("text-copy").onclick = () => copy(textOf(reading));
  onPress($("text-download"), async () =>
    saveFile(`${(await allPages()).map(textOf).join("\n\n")}\n`, `${stem()}.txt`),
  );
  onPress($("tables-download"), async () => {
    const pages = (await allPages()).map((page) => ({ ...page, text: textOf(page) }));
    await download("tables.xlsx", `${stem()}.xlsx`, asJson("POST", pages));
  });
}
