// Stores each review, and keeps this tab's trail of them to undo and redo.
//
// A step is {id, value, isReview}: a review that gave the field `value`, or the taking back of one. Each is the
// other's opposite, as the batch keeps a field's earlier reviews.

import { within } from "../common/address.js";
import { send } from "../common/api.js";
import { recall, remember } from "../common/remembered.js";

const MOST_STEPS = 1000;

const load = () => recall("changes") ?? { done: [], undone: [], revisions: {} };
export const canUndo = () => load().done.length > 0;
export const canRedo = () => load().undone.length > 0;

const put = (id, body) => send("PUT", within(`batch/fields/${id}`), body);
const takeBack = (id, revision) => send("POST", within(`batch/fields/${id}/undo`), { revision });

/** Adds a step that led from the field's `revision` to the field `after`. */
function record(revision, after, step) {
  const trail = load();
  // Our older steps on this field cannot be undone once somebody else's has come between.
  const ours = trail.done.filter(({ id }) => id !== after.id || trail.revisions[id] === revision);
  const done = [...ours, { id: after.id, ...step }].slice(-MOST_STEPS);
  const revisions = Object.fromEntries(done.map(({ id }) => [id, trail.revisions[id]]));
  remember("changes", { done, undone: [], revisions: { ...revisions, [after.id]: after.revision } });
  return after;
}

/** Accepts `field` if `value` is null, or corrects it. Gives the field as it now is. */
export async function review({ id, revision }, value, force) {
  const after = await put(id, { revision, value, force });
  return record(revision, after, { value: after.value, isReview: true });
}

export async function revert({ id, revision, value }) {
  return record(revision, await takeBack(id, revision), { value, isReview: false });
}

/** Makes the change that another tab made to `field`, which is now on show, the next one to undo. */
export function adopt(field, valueBefore) {
  record("", field, { value: field.reviewed ? field.value : valueBefore, isReview: field.reviewed });
}

/** Undoes the last step, or redoes the last undone. Gives the step and the field; a failure has the step too. */
export async function retrace(isUndo) {
  const trail = load();
  const [from, to] = isUndo ? [trail.done, trail.undone] : [trail.undone, trail.done];
  const step = from.pop();
  const { id, value } = step;
  const revision = trail.revisions[id];
  try {
    const after = await (step.isReview === isUndo
      ? takeBack(id, revision)
      : put(id, { revision, value, force: true }));
    to.push(step);
    trail.revisions[id] = after.revision;
    remember("changes", trail);
    return [step, after];
  } catch (error) {
    if (error.status) remember("changes", trail); // refused for good, so the step is dropped
    throw Object.assign(error, { step });
  }
}
