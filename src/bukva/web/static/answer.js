// Where the reviewer gives a field's value: a line of text, or options for a checkbox or a choice.

import { $, element } from "./dom.js";
import { say } from "./language.js";

let options = []; // [value, radio]; option 0 is "nothing is ticked"
let stored = "";

/** A value as it stands on the form: a date has its day first. */
function written(field, value) {
  return field.type === "date" ? value.replace(/^(\d{4})-(\d\d)-(\d\d)$/, "$3.$2.$1") : value;
}

export function valueText(field, value = field.value) {
  if (field.type === "checkbox") return say(value ? "ticked" : "unticked");
  return written(field, value) || say("blank");
}

export const answer = () =>
  options.length ? options.find(([, radio]) => radio.checked)?.[0] : $("value").value;

export const isEdited = () => !$("answer").hidden && (answer() ?? stored) !== stored;

/** Offers the field's stored value, or `draft` in its place. */
export function offer(field, draft) {
  const values = { checkbox: [false, true], choice: ["", ...field.choices] }[field.type] ?? [];
  stored = written(field, field.value);
  options = values.map((value) => [
    value,
    element("input", { type: "radio", name: "choice", checked: value === (draft ?? stored) }),
  ]);
  $("choices").replaceChildren(
    ...options.map(([value, radio], key) =>
      element(
        "label",
        { className: "button" },
        radio,
        valueText(field, value),
        key < 10 ? element("kbd", {}, key) : "",
      ),
    ),
  );
  $("choices").hidden = !options.length;
  Object.assign($("value"), { hidden: options.length > 0, value: draft ?? stored });
  $("value").inputMode = ["digits", "inn", "snils"].includes(field.type) ? "numeric" : "text";
  nameSubmit();
  focusAnswer();
}

/** The text is selected, so that typing replaces it and an arrow key starts editing it. */
export function focusAnswer() {
  (options.find(([, radio]) => radio.checked)?.[1] ?? options[0]?.[1] ?? $("value")).focus();
  if (!isEdited()) $("value").setSelectionRange(0, $("value").value.length);
}

function nameSubmit() {
  $("submit-text").textContent = say(isEdited() ? "save" : "accept");
}

$("answer").oninput = nameSubmit;
$("choices").onkeydown = (event) => {
  const radio = /^\d$/.test(event.key) && options[event.key]?.[1];
  if (!radio) return;
  radio.click();
  radio.focus();
};
