// The keyboard of the Review view: its shortcuts, and typing that reaches the answer whatever has the focus.

import { $, isTextInput, keyName } from "../common/dom.js";
import { focusAnswer, isEdited, typeKey } from "./answer.js";

const DOUBLE_PRESS = 400; // ms; nobody checks a field and presses Enter again so soon
const SHORTCUTS = {
  Escape: "discard",
  "Ctrl+KeyZ": "undo",
  "Ctrl+KeyY": "redo",
  "Ctrl+Shift+KeyZ": "redo",
  F2: "show-page",
  PageDown: "skip",
  PageUp: "previous",
  ArrowDown: "down",
  ArrowUp: "up",
};
let held = null; // key presses made while a field loads
let lastAccept = -Infinity;

export const holdTyping = () => (held = []);

export function releaseTyping(isWanted) {
  const presses = held;
  held = null;
  if (isWanted) presses.forEach(typeKey);
}

const isTyping = (event) =>
  (event.key.length === 1 || event.key === "Backspace") && !event.ctrlKey && !event.metaKey && !event.altKey;

/** `actions` has `accept(force)`, and one for each shortcut. A button with an action's name for its id does it too. */
export function listenToKeys(actions) {
  function accept(force, event) {
    event.preventDefault();
    const isUntouched = !isEdited() && $("force").hidden;
    if (held || event.repeat || (isUntouched && event.timeStamp - lastAccept < DOUBLE_PRESS)) return;
    lastAccept = event.timeStamp;
    actions.accept(force);
  }

  addEventListener("keydown", (event) => {
    const { target } = event;
    const name = keyName(event);
    if ($("review-view").hidden || event.isComposing || (isTextInput(target) && target !== $("value")))
      return;
    if (document.querySelector("dialog[open]") && name !== "F2") return;
    // Enter and Space work a button as usual, unless an edit is waiting to be saved.
    const isOnControl = target.matches("button, a, summary") && target !== $("submit");
    if (name === "Enter" || name === "Shift+Enter") {
      if (!isOnControl || (isEdited() && !$("work").contains(target))) accept(event.shiftKey, event);
    } else if (SHORTCUTS[name]) {
      event.preventDefault();
      if (!event.repeat || /Arrow|Page/.test(name)) actions[SHORTCUTS[name]]();
    } else if (name === "Ctrl+KeyV" && target !== $("value")) {
      focusAnswer();
    } else if (isTyping(event) && (event.key !== " " || !target.matches("button, input"))) {
      event.preventDefault();
      if (held) held.push(event);
      else typeKey(event);
    }
  });

  // A phone's keyboard sends text, not keys.
  $("value").onbeforeinput = (event) => {
    if (event.inputType === "insertLineBreak") return accept(false, event);
    if (!held) return;
    event.preventDefault();
    for (const key of event.data ?? "") held.push({ key });
  };
  $("answer").onsubmit = (event) => accept(false, event);
  $("force").onclick = (event) => accept(true, event);
  for (const name of Object.values(SHORTCUTS)) if ($(name)) $(name).onclick = actions[name];
  // A click on the picture or on a filter is no reason for the keys to stop working.
  for (const id of ["field-picture", "filters"])
    $(id).addEventListener("click", (event) => event.pointerType === "mouse" && focusAnswer());
}
