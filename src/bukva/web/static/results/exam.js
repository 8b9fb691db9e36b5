// An exam's key, typed or uploaded, and the scores and tasks that follow from it.

import { within } from "../common/address.js";
import { get, request, send, upload } from "../common/api.js";
import { editableTable } from "../common/cells.js";
import { $, onPress, tell } from "../common/dom.js";
import { pickWith } from "../common/dropping.js";
import { say } from "../common/language.js";
import { ask } from "../common/question.js";
import { recall, remember } from "../common/remembered.js";
import { refreshJob } from "../projects/frame.js";
import { takeScans } from "../scans/scans.js";
import { showStatistics } from "./statistics.js";

const VARIANT = /^(вариант|ответ)/i; // headings as the key's file has them, whatever the page's language
let key, cells; // as saved, and as on show

const typedRows = () => cells.map((row) => row.map(({ text }) => text));
const isEdited = () => recall("key") !== null;

export const examView = {
  needsForm: true,
  async enter() {
    key = await get(within("batch/key"));
    showKey(recall("key") ?? key.rows);
    tell("key-message", key.problem || key.summary, key.problem ? "bad" : "good");
    await showStatistics(key.is_set, isSettled);
  },
  leave: isSettled,
  follow: () => showStatistics(key?.is_set, isSettled),
  take: (files) => (/\.(xlsx|xlsm|csv|tsv|txt)$/i.test(files[0].name) ? useFile(files) : takeScans(files)),
};

function isSettled() {
  if (isEdited()) tell("key-message", say("keyUnsaved"), "warn");
  if (isEdited()) $("key-message").scrollIntoView({ block: "nearest" });
  return !isEdited();
}

function showKey(rows) {
  const width = Math.max(...rows.map((row) => row.length));
  cells = rows.map((row) => Array.from({ length: width }, (_, index) => ({ text: row[index] ?? "" })));
  $("key-table").replaceChildren(editableTable(cells, noteEdit));
  showButtons();
}

function noteEdit() {
  remember("key", typedRows());
  showButtons();
}

function showButtons() {
  $("key-save").hidden = $("key-discard").hidden = !isEdited();
  $("key-delete").hidden = !key.is_set;
}

async function save() {
  try {
    await send("PUT", within("batch/key"), { rows: typedRows() });
  } catch (error) {
    tell("key-message", say("notSaved", error.message), "bad");
    const input = $("key-table").querySelectorAll("tr")[error.row]?.querySelectorAll("input")[error.column];
    input?.classList.add("faulty");
    return input?.focus();
  }
  remember("key", null);
  await refreshJob();
  await examView.enter();
}

async function useFile([file]) {
  showKey((await upload(within("batch/key/rows"), { file })).rows);
  noteEdit();
  await save();
}

/** A column after the last variant's or, if the variants are rows, a row. */
function addVariant() {
  const rows = typedRows();
  const columns = [...rows[0].keys()].filter((index) => index && VARIANT.test(rows[0][index]));
  if (!columns.length) rows.push([]);
  else {
    if (columns.length === 1 && !/\d/.test(rows[0][columns[0]])) rows[0][columns[0]] = "Вариант 1";
    for (const [index, row] of rows.entries())
      row.splice(columns.at(-1) + 1, 0, index ? "" : `Вариант ${columns.length + 1}`);
  }
  showKey(rows);
  noteEdit();
}

onPress($("key-save"), save);
onPress($("key-discard"), () => (remember("key", null), examView.enter()));
$("key-variant").onclick = addVariant;
pickWith("key-upload", useFile, { accept: ".xlsx,.xlsm,.csv,.tsv,.txt", multiple: false });
onPress($("key-delete"), async () => {
  if (
    !(await ask({
      title: say("deleteKeyQuestion"),
      note: say("deleteKeyNote"),
      yes: say("delete"),
      isDestructive: true,
    }))
  )
    return;
  await request(within("batch/key"), { method: "DELETE" });
  remember("key", null);
  await refreshJob();
  await examView.enter();
});
