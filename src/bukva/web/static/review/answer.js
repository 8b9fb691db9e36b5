// Where the reviewer gives a field's value: a line of text, or options for a checkbox or a choice.

import { $, element } from "../common/dom.js";
import { say } from "../common/language.js";
import { remember } from "../common/remembered.js";
import { meant } from "./layout.js";
import { SEPARATOR, valueText, written } from "./values.js";

const text = $("value");
let field;
let options = []; // {value, key, box}
let offered = ""; // what `answer` gives while nothing is edited

export function answer() {
  if (!options.length) return text.value;
  const values = options.filter(({ box }) => box.checked).map(({ value }) => value);
  return field.multiple ? values.join(SEPARATOR) : values[0];
}

export const isEdited = () => Boolean(field) && answer() !== offered;

/** Offers the value of `shown`, or `draft` in its place. With no field there is nothing to answer. */
export function offer(shown, draft) {
  field = shown;
  $("answer").hidden = !field;
  if (!field) return;
  options = withKeys(optionValues()).map((option) => ({
    ...option,
    box: element("input", { type: field.multiple ? "checkbox" : "radio", name: "choice" }),
  }));
  const label = ({ value, key, box }) =>
    element(
      "label",
      { className: "button" },
      box,
      valueText(field, value),
      key && key !== value ? element("kbd", {}, key) : "",
    );
  $("choices").replaceChildren(...options.map(label));
  $("choices").hidden = !options.length;
  text.hidden = options.length > 0;
  text.inputMode = ["digits", "inn", "snils"].includes(field.type) ? "numeric" : "text";
  text.classList.toggle("as-typed", field.type === "barcode");
  fill(field.proposed ?? written(field, field.value));
  offered = answer();
  if (draft !== undefined) fill(draft);
  noteEdit();
  focusAnswer();
}

function optionValues() {
  if (typeof field.value === "boolean") return [false, true];
  return field.multiple || !field.choices.length ? field.choices : ["", ...field.choices];
}

/** Options named by numbers are picked by their own digit, and others by their place. */
function withKeys(values) {
  const isNumbered = values.some((value) => /^\d+$/.test(value));
  const blankKey = values.includes("0") ? "-" : "0";
  return values.map((value, index) => {
    const key = !isNumbered ? String(index + field.multiple) : value || blankKey;
    return { value, key: key.length === 1 ? key : "" };
  });
}

function fill(value) {
  const chosen = field.multiple ? value.split(SEPARATOR) : [value];
  for (const option of options) option.box.checked = chosen.includes(option.value);
  text.value = options.length ? "" : value;
}

/** The text is selected, so that typing replaces it and an arrow key starts editing it. */
export function focusAnswer() {
  if (!field) return;
  ((options.find(({ box }) => box.checked) ?? options[0])?.box ?? text).focus({ preventScroll: true });
  text.setSelectionRange(isEdited() ? text.value.length : 0, text.value.length);
}

/** Takes a key press as if the answer had the focus, which it then does. */
export function typeKey(press) {
  if (!field) return;
  if (!$("answer").contains(document.activeElement) || document.activeElement.matches("button"))
    focusAnswer();
  if (options.length) pick(press);
  else if (press.key === "Backspace") erase();
  else insert(meant(press, field.script));
}

function pick(press) {
  const names = [press.key, meant(press, "cyrillic"), meant(press, "latin")].map((key) => key.toUpperCase());
  const named = (name) =>
    options.find(({ key, value }) => key === name || String(value).toUpperCase() === name);
  const box = names.map(named).find(Boolean)?.box;
  box?.click();
  box?.focus();
}

function erase() {
  if (text.selectionStart === text.selectionEnd) text.selectionStart = Math.max(0, text.selectionStart - 1);
  insert("");
}

function insert(characters) {
  text.setRangeText(characters, text.selectionStart, text.selectionEnd, "end");
  text.dispatchEvent(new Event("input", { bubbles: true }));
}

function noteEdit() {
  $("submit-text").textContent = say(isEdited() ? "save" : "accept");
  $("discard").hidden = !isEdited();
  text.style.height = "0";
  text.style.height = `${text.scrollHeight + 2}px`; // a long value wraps, so that all of it is seen
  remember("typed", isEdited() ? { id: field.id, value: answer() } : null);
}

$("answer").addEventListener("input", noteEdit);
