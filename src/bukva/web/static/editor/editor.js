// The Form view: starts a template from a blank or an empty page, edits it, saves it and prints it.

import { here, link, within } from "../common/address.js";
import { download, get, upload } from "../common/api.js";
import { $, element, isTextInput, keyName, onPress, tell } from "../common/dom.js";
import { pickWith } from "../common/dropping.js";
import { say } from "../common/language.js";
import { ask } from "../common/question.js";
import { refreshJob } from "../projects/frame.js";
import { offerCopies } from "../scans/scans.js";
import { addField, copyField, deleteField, grow, nudge, repeatField } from "./commands.js";
import {
  begin,
  canRedo,
  canUndo,
  change,
  events,
  hasBlank,
  isDirty,
  redo,
  revert,
  save,
  select,
  state,
  undo,
} from "./draft.js";
import { armDrawing } from "./gestures.js";
import { drawFields, drawPicture, revealSelected, zoomBy } from "./paper.js";
import { showProperties, startProperties } from "./properties.js";
import { listEntries, readSample, showSample } from "./sample.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const FINE = 0.1; // mm, an arrow's step with Ctrl
const MOST_PAGES = 20;
let drawnPage;

export const editorView = {
  async enter() {
    $("editor").hidden = $("form-start").hidden = true;
    const template = await get(within("template"));
    startProperties(template.types);
    tell("form-message", template.problem, "bad");
    drawnPage = undefined;
    const checked = begin(template);
    showSample(null);
    zoomBy(0);
    await checked;
  },
  /** Changes are saved on the way out, so that scans are never read by a template that the user has replaced. */
  async leave() {
    if (isDirty() && !(await saveIfSound())) return false;
    state.isOpen = false;
  },
  take: useFiles,
};

function show() {
  if (!state.isOpen) return;
  const isStarted = hasBlank() || state.draft.entries.length > 0 || canUndo();
  [$("form-start").hidden, $("editor").hidden] = [isStarted, !isStarted];
  [$("edit-undo").disabled, $("edit-redo").disabled] = [!canUndo(), !canRedo()];
  Object.assign($("form-save"), { textContent: say(isDirty() ? "save" : "isSaved"), disabled: !isDirty() });
  $("form-problem").hidden = !state.problem;
  $("form-revert").hidden = !isDirty();
  tell("form-problem-text", state.problem, "bad");
  if (document.activeElement !== $("form-title")) $("form-title").value = state.draft.settings.title ?? "";
  $("print-note").hidden = $("print-one").hidden = hasBlank();
  showPages();
  drawFields();
  showProperties();
  listEntries();
  if (isStarted && drawnPage && drawnPage !== state.page) showPaper();
}

/** A form that bukva prints can always have one page more. */
function showPages() {
  const pages = Math.max(state.pages, state.page);
  const option = (_, index) =>
    element("option", { value: index + 1 }, index < pages ? say("pageOf", index + 1, pages) : say("addPage"));
  $("form-page").replaceChildren(
    ...Array.from({ length: Math.min(MOST_PAGES, pages + !hasBlank()) }, option),
  );
  Object.assign($("form-page"), { value: state.page, hidden: $("form-page").length < 2 });
}

function showPaper() {
  if (drawnPage !== state.page) showSample(null);
  drawnPage = state.page;
  drawPicture();
  readSample();
}

async function saveIfSound() {
  try {
    await save().catch(async (error) => {
      if (error.status !== 409) throw error;
      if (
        !(await ask({
          title: say("changedElsewhere"),
          note: say("changedElsewhereNote"),
          yes: say("saveMine"),
        }))
      )
        throw error;
      await save(true);
    });
  } catch (error) {
    state.problem = say("notSaved", error.message);
    show();
    $("form-problem").scrollIntoView({ block: "nearest" });
    return false;
  }
  await refreshJob();
  return true;
}

async function useFiles(files) {
  const question = { title: say("replaceQuestion"), note: say("replaceNote"), yes: say("replace") };
  if (state.draft.entries.length && !(await ask(question))) return;
  const project = here.project;
  tell("form-message", say("detecting"), "busy");
  try {
    const { draft, note } = await upload(within("template/detect"), { file: files });
    if (here.project !== project || !state.isOpen) return;
    Object.assign(state, { selected: -1, page: 1 });
    await change((old) => Object.assign(old, draft));
    offerCopies(files);
    const count = state.draft.entries.reduce((sum, { keys }) => sum + (keys.repeat ?? 1), 0);
    tell("form-message", note || say("detected", count), note ? "warn" : "good");
    if (count && !state.problem) await saveIfSound();
  } catch (error) {
    tell("form-message", error.message, "bad");
  }
}

async function print(copies) {
  if (isDirty() && !(await saveIfSound())) return;
  await download(
    within(`template/blank.pdf${copies ? `?copies=${encodeURIComponent(copies.trim())}` : ""}`),
    `${here.project}.pdf`,
  );
}

function selectNext(step) {
  const { length } = state.draft.entries;
  select(length ? (Math.max(state.selected, -(step > 0)) + step + length) % length : -1);
  revealSelected();
}

const KEYS = {
  "Ctrl+KeyZ": undo,
  "Ctrl+KeyY": redo,
  "Ctrl+Shift+KeyZ": redo,
  "Ctrl+KeyD": copyField,
  KeyN: addField,
  KeyR: repeatField,
  Delete: deleteField,
  Backspace: deleteField,
  PageDown: () => selectNext(1),
  PageUp: () => selectNext(-1),
  F2: () => $("properties").elements.label.select(),
  Escape: () => (armDrawing(false), select(-1)),
};
for (const [key, by] of Object.entries(ARROWS)) {
  KEYS[key] = () => nudge(by);
  KEYS[`Ctrl+${key}`] = () => nudge(by.map((length) => length * FINE));
  KEYS[`Shift+${key}`] = () => grow(by);
}

addEventListener("keydown", (event) => {
  if ($("form-view").hidden || $("editor").hidden || document.querySelector("dialog[open]")) return;
  const name = /^\p{L}$/u.test(keyName(event)) ? event.code : keyName(event);
  let action = KEYS[name];
  if (isTextInput(event.target)) {
    const isDone = name === "Escape" || (name === "Enter" && event.target.matches("input"));
    action = isDone && (() => $("paper").focus({ preventScroll: true }));
  } else if (/Arrow/.test(name) && state.selected < 0) return;
  if (name === "Ctrl+KeyS") action = saveIfSound;
  if (!action) return;
  event.preventDefault();
  action();
});
addEventListener("beforeunload", (event) => isDirty() && event.preventDefault());

events.addEventListener("change", show);
events.addEventListener("checked", () => {
  show();
  if (state.isOpen && !$("editor").hidden) showPaper();
});
pickWith("form-drop", useFiles, { alsoAccept: [".toml", ".txt", ".csv"] });
$("form-replace").onclick = () => $("form-drop").click();
$("form-empty").onclick = () => {
  change((draft) =>
    draft.entries.push({
      origin: null,
      keys: { name: say("surname"), label: say("surname"), type: "surname", at: [20, 52], cells: 20 },
    }),
  );
  select(0);
};
$("form-title").oninput = ({ target }) => change((draft) => (draft.settings.title = target.value), "title");
$("form-page").onchange = ({ target }) => {
  state.page = Number(target.value);
  select(-1);
};
$("field-draw").onclick = () => armDrawing($("field-draw").ariaPressed !== "true");
$("zoom-in").onclick = () => zoomBy(1);
$("zoom-out").onclick = () => zoomBy(-1);
$("form-next").onclick = () => (location.hash = link("scans"));
const BUTTONS = {
  "field-add": addField,
  "field-repeat": repeatField,
  "field-copy": copyField,
  "field-delete": deleteField,
  "edit-undo": undo,
  "edit-redo": redo,
  "form-revert": revert,
};
for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = () => action();
onPress($("form-save"), saveIfSound);
onPress($("print-one"), print);
onPress($("print-many"), async () => {
  const copies = await ask({
    title: say("howManyCopies"),
    note: say("copiesNote"),
    yes: say("downloadPdf"),
    answer: "30",
  });
  if (copies) await print(copies);
});
