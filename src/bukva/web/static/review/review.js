// The Review view: moves through the batch, and guards each change.

import { here, link, moveTo, within } from "../common/address.js";
import { get } from "../common/api.js";
import { $, tell } from "../common/dom.js";
import { say } from "../common/language.js";
import { recall } from "../common/remembered.js";
import { job, noteCounts } from "../projects/frame.js";
import { showExports } from "../results/exports.js";
import { answer, focusAnswer, isEdited, offer } from "./answer.js";
import { adopt, canRedo, canUndo, retrace, revert, review } from "./changes.js";
import { showEnding, showProgress } from "./ending.js";
import { loadPicture, showField, showWholePage } from "./field.js";
import { holdTyping, listenToKeys, releaseTyping } from "./keys.js";
import { inRussian } from "./layout.js";
import { listFields, listForms, resetForms } from "./lists.js";
import { fieldTitle, valueText } from "./values.js";

let form, field; // what is on show; a failed page has no field, and a finished batch neither
let busy = false;
let visited = []; // ids of the fields left behind, for Back
let discarded; // what Undo took out of the answer, for Redo

const notify = (text, tone) => tell("review-message", text, tone);

export const reviewView = {
  needsBatch: true,
  async enter() {
    const typed = recall("typed");
    const id = Number(here.place) || typed?.id;
    visited = [];
    resetForms();
    showExports("review-exports", isSettled);
    await act(
      async () =>
        (id && (await openIfThere(`fields/${id}`, id === typed?.id ? typed.value : undefined))) ||
        open("next"),
    );
  },
  leave() {
    if (!isSettled()) return false;
    offer((form = field = undefined));
  },
  follow() {
    showProgress(job.counts);
    if (!form && !busy && job.counts.pending) act(() => open("next"));
    else if (!form) showEnding(job.counts);
    listForms(form?.id, go);
  },
};

/** Whether nothing typed is waiting to be saved. If something is, the user is told. */
function isSettled() {
  if (!isEdited()) return true;
  notify(say("unsaved"), "warn");
  $("work").scrollIntoView({ block: "nearest" });
  focusAnswer();
  return false;
}

/** One action at a time: a key pressed early must not accept a field that nobody has seen. */
async function act(action) {
  if (busy) return;
  $("work").ariaBusy = busy = true;
  $("force").hidden = $("retype").hidden = true;
  holdTyping();
  notify();
  let hasFailed = false;
  try {
    await action();
  } catch (error) {
    notify(error.message, "bad");
    hasFailed = true;
  }
  $("work").ariaBusy = busy = false;
  releaseTyping(!hasFailed && !isEdited()); // what was typed ahead was meant for a fresh field
  showUndo();
}

function showUndo() {
  $("undo").disabled = !canUndo() && !isEdited();
  $("redo").hidden = !canRedo() && discarded === undefined;
}

async function open(path, draft) {
  const view = await get(within(`batch/${path}`));
  const counts = view?.counts ?? (await get(within("batch"))).counts;
  const current = view?.fields.find(({ id }) => id === view.current);
  const image = view && (await loadPicture(view.form, current));
  if (field && field.id !== current?.id) visited.push(field.id);
  [form, field, discarded] = [view?.form, current, undefined];
  if (here.view === "review") moveTo({ place: String(field?.id ?? "") });
  $("heading").hidden = $("field-picture").hidden = $("show-page").hidden = $("skip").hidden = !form;
  $("done").hidden = Boolean(form);
  Object.assign($("form-pages"), { href: link("pages", form?.id), hidden: !form });
  $("revert").hidden = !field?.reviewed;
  noteCounts(counts);
  showProgress(counts);
  if (form) showField(form, field, image);
  else showEnding(counts);
  offer(field, draft);
  $("work").scrollIntoView({ block: "nearest" });
  listFields(view?.fields ?? [], field?.id, go);
  listForms(form?.id, go);
}

/** Opens `path`, or stays put and gives false if there is no such thing. */
const openIfThere = (path, draft) =>
  open(path, draft).then(
    () => true,
    (error) => (error.status === 404 ? false : Promise.reject(error)),
  );

const go = (path) => act(() => isSettled() && openIfThere(path));

async function goBack() {
  if (!isSettled()) return;
  const trail = visited.slice(0, -1);
  if (visited.length && (await openIfThere(`fields/${visited.at(-1)}`))) visited = trail;
  else await open(`previous?before=${field?.id ?? 0}`).then(() => (visited = []));
}

/** Deals with a refused change of the field `id`, which held `value`. Another tab's change is shown. */
async function refused(error, { id, value }, draft) {
  $("force").hidden = !error.can_force;
  if (error.status !== 409) throw new Error(say(error.can_force ? "breaksRule" : "notSaved", error.message));
  await open(`fields/${id}`, draft);
  adopt(field, value);
  throw new Error(say("conflict", valueText(field)));
}

async function save(force) {
  if (!field) return;
  const [shown, typed] = [field, isEdited() ? answer() : undefined];
  const russian =
    !force &&
    !field.script &&
    !field.choices.length &&
    field.type !== "barcode" &&
    inRussian(String(typed ?? ""), field.reading.value);
  if (russian) return suggest(russian);
  const saved = await review(shown, typed ?? shown.proposed, force).catch((error) =>
    refused(error, shown, typed),
  );
  offer((field = saved));
  // Whoever has opened a sure field is going through the form, not through the doubts.
  const isDoubt = shown.pending || shown.reading.doubtful;
  if (isDoubt || !(await openIfThere(`fields/${shown.id}?step=1`))) await open(`next?after=${shown.id}`);
  notify(say("saved", fieldTitle(saved), valueText(saved)), "good");
}

function suggest(russian) {
  const onclick = () => act(() => offer(field, russian));
  Object.assign($("retype"), { textContent: say("retype", russian), hidden: false, onclick });
  $("force").hidden = false;
  throw new Error(say("wrongLayout"));
}

async function takeBack() {
  const shown = field;
  await revert(shown).catch((error) => refused(error, shown));
  await open(`fields/${shown.id}`);
  notify(say("reverted", valueText(shown), valueText(field)), "good");
}

function discard() {
  if (!isEdited()) return;
  discarded = answer();
  offer(field);
}

async function undoOrRedo(isUndo) {
  if (isUndo && isEdited()) return discard();
  if (!isUndo && discarded !== undefined) {
    offer(field, discarded);
    return (discarded = undefined);
  }
  if (!isSettled() || !(isUndo ? canUndo() : canRedo())) return;
  const [step] = await retrace(isUndo).catch((error) => refused(error, error.step));
  await open(`fields/${step.id}`);
  const [title, before, now] = [fieldTitle(field), valueText(field, step.value), valueText(field)];
  notify(step.isReview === isUndo ? say("undone", title, before, now) : say("restored", title, now), "good");
}

const togglePage = () =>
  $("whole-page").open ? $("whole-page").close() : form && act(() => showWholePage(form, field));

listenToKeys({
  accept: (force) => act(() => save(force)),
  discard: () => act(discard),
  undo: () => act(() => undoOrRedo(true)),
  redo: () => act(() => undoOrRedo(false)),
  "show-page": togglePage,
  skip: () => go(`next?after=${field?.id ?? 0}`),
  previous: () => act(goBack),
  down: () => field && go(`fields/${field.id}?step=1`),
  up: () => field && go(`fields/${field.id}?step=-1`),
});
$("revert").onclick = () => act(() => isSettled() && takeBack());
$("answer").addEventListener("input", showUndo);
$("whole-page").onclose = focusAnswer;
addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());
