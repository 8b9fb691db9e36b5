// The Review view: moves through the batch, and stores, undoes and guards each change.

import { answer, focusAnswer, isEdited, offer, valueText } from "./answer.js";
import { get, send } from "./api.js";
import { $, tell } from "./dom.js";
import { loadPicture, showField, showWholePage } from "./field.js";
import { say } from "./language.js";
import { listFields, listForms } from "./lists.js";

let form, field; // what is on show; a failed page has no field, and a finished batch neither
let busy = false;
const changes = JSON.parse(sessionStorage.getItem("changes")) ?? []; // this tab's: {id, before, after}

const notify = (text, tone) => tell("review-message", text, tone);
const keepChanges = () => sessionStorage.setItem("changes", JSON.stringify(changes.slice(-1000)));

export async function enterReview() {
  $("batch-title").textContent = (await get("batch")).title || say("review");
  if (form) focusAnswer();
  else await act(() => open("next"));
}

/** One action at a time: a key pressed early must not accept a field that nobody has seen. */
async function act(action) {
  if (busy) return;
  $("work").ariaBusy = $("value").readOnly = busy = true;
  $("force").hidden = true;
  notify();
  try {
    await action();
  } catch (error) {
    notify(error.message, "bad");
  }
  $("work").ariaBusy = $("value").readOnly = busy = false;
  $("undo").disabled = !changes.length;
}

async function open(path, draft) {
  const view = await get(`batch/${path}`);
  const counts = view?.counts ?? (await get("batch")).counts;
  const current = view?.fields.find(({ id }) => id === view.current);
  const image = view && (await loadPicture(view.form, current));
  [form, field] = [view?.form, current];
  $("heading").hidden = $("field-picture").hidden = $("show-page").hidden = !form;
  $("done").hidden = Boolean(form);
  $("answer").hidden = !field;
  $("revert").hidden = !field?.reviewed;
  $("progress-text").textContent = say(
    "progress",
    counts.pending,
    counts.doubtful,
    counts.forms - counts.failed,
  );
  $("progress").value = counts.doubtful ? 1 - counts.pending / counts.doubtful : 1;
  $("failed-count").textContent = counts.failed || "";
  if (form) showField(form, field, image, draft);
  $("work").scrollIntoView({ block: "nearest" });
  listFields(view?.fields ?? [], field?.id, go);
  listForms(form?.id, go);
}

/** Opens `path`, or stays put if it is past the batch's end. */
const openIfThere = (path) =>
  open(path).then(
    () => true,
    (error) => (error.status === 404 ? false : Promise.reject(error)),
  );

const go = (path) =>
  act(async () => {
    if (!isEdited()) return openIfThere(path);
    notify(say("unsaved"), "warn");
    focusAnswer();
  });

/** Sends a change of the field `id`. If it was changed elsewhere, shows that instead and returns nothing. */
async function change(id, method, suffix, body) {
  try {
    return await send(method, `batch/fields/${id}${suffix}`, body);
  } catch (error) {
    $("force").hidden = !error.canForce;
    if (error.status !== 409) throw new Error(say("notSaved", error.message));
    await open(`fields/${id}`, body.value ?? undefined);
    notify(say("conflict", valueText(field)), "warn");
  }
}

async function save(force) {
  if (!field) return;
  const { id, revision, reading } = field;
  const saved = await change(id, "PUT", "", { revision, value: isEdited() ? answer() : null, force });
  if (!saved) return;
  changes.push({ id, before: revision, after: saved.revision });
  keepChanges();
  offer((field = saved));
  // Whoever has opened a sure field is going through the form, not through the doubts.
  if (reading.doubtful || !(await openIfThere(`fields/${id + 1}`))) await open(`next?after=${id}`);
  notify(say("saved", saved.label || saved.name, valueText(saved)), "good");
}

async function takeBack(id, revision) {
  const undone = await change(id, "POST", "/undo", { revision });
  const mine = changes.findLastIndex((each) => each.id === id && each.after === revision);
  const [last] = mine < 0 ? [] : changes.splice(mine, 1);
  // The change before it stays ours to undo only if nobody else's came between the two.
  const earlier = changes.findLast((each) => each.id === id && each.after === last?.before);
  if (undone && earlier) earlier.after = undone.revision;
  keepChanges();
  if (!undone) return;
  await open(`fields/${id}`);
  notify(say("undone"), "good");
}

const discard = () => act(() => field && offer(field));
const undo = () =>
  isEdited() ? discard() : act(() => changes.length && takeBack(changes.at(-1).id, changes.at(-1).after));
const togglePage = () =>
  $("whole-page").open ? $("whole-page").close() : form && act(() => showWholePage(form, field));

const KEYS = {
  Enter: () => act(() => save(false)),
  "Shift+Enter": () => act(() => save(true)),
  Escape: discard,
  "Ctrl+KeyZ": undo,
  F2: togglePage,
  PageDown: () => go(`next?after=${field?.id ?? 0}`),
  PageUp: () => go(`previous?before=${field?.id ?? 0}`),
  ArrowDown: () => field && go(`fields/${field.id + 1}`),
  ArrowUp: () => field && go(`fields/${field.id - 1}`),
};

addEventListener("keydown", (event) => {
  // Ctrl+Z goes by the key's place, as a Russian layout has Я there.
  const key = event.ctrlKey || event.metaKey ? `Ctrl+${event.code}` : event.key;
  const name = (event.shiftKey ? "Shift+" : "") + key;
  const isForControl = event.target.matches(event.key === "Enter" ? "button, a, #forms-from" : "#forms-from");
  if (!KEYS[name] || $("review-view").hidden || event.altKey || event.isComposing || isForControl) return;
  if ($("whole-page").open && name !== "F2") return;
  event.preventDefault();
  if (!event.repeat || /Arrow|Page/.test(name)) KEYS[name]();
});
addEventListener("beforeunload", (event) => field && isEdited() && event.preventDefault());

$("answer").onsubmit = (event) => {
  event.preventDefault();
  KEYS.Enter();
};
$("force").onclick = KEYS["Shift+Enter"];
$("previous").onclick = KEYS.PageUp;
$("skip").onclick = KEYS.PageDown;
$("undo").onclick = undo;
$("revert").onclick = () => act(() => takeBack(field.id, field.revision));
$("show-page").onclick = togglePage;
$("whole-page").onclose = focusAnswer;
