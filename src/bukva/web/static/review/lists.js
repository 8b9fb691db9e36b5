// The lists beside the field: the batch's forms, and the fields of the open form.

import { within } from "../common/address.js";
import { get, newestOnly, query } from "../common/api.js";
import { $, element, press } from "../common/dom.js";
import { say } from "../common/language.js";
import { fieldTitle, formName, valueText } from "./values.js";

const AT_ONCE = 50; // forms in the list
const TONES = { ok: "good", review: "warn", failed: "bad" };
const fetchForms = newestOnly((wanted) => get(within(`batch/forms?${query(wanted)}`)));
let [status, offset, listed] = ["", 0, undefined];

function row(isCurrent, tone, onclick, ...children) {
  return element(
    "button",
    { onclick, ariaCurrent: isCurrent ? "true" : null, dataset: { state: tone } },
    ...children,
  );
}

function fill(id, rows, keepsPlace) {
  const list = $(id);
  list.replaceChildren(
    ...(rows.length ? rows : [element("p", { className: "placeholder" }, say("noForms"))]),
  );
  const current = list.querySelector("[aria-current]");
  if (current && !keepsPlace) list.scrollTop = current.offsetTop - list.clientHeight / 2;
}

export function listFields(fields, current, open) {
  const rows = fields.map((field) =>
    row(
      field.id === current,
      field.reviewed ? "good" : field.pending ? "warn" : "",
      () => open(`fields/${field.id}`),
      element("span", { className: "muted" }, fieldTitle(field)),
      element("span", { className: field.value ? "" : "muted" }, valueText(field)),
    ),
  );
  $("fields-card").hidden = !rows.length;
  fill("fields", rows);
}

export const resetForms = () => ([status, offset] = ["", 0]);

export async function listForms(current, open) {
  const again = (...chosen) => {
    [status, offset] = chosen;
    listForms(current, open);
  };
  const forms = await fetchForms({ offset, limit: AT_ONCE + 1, status });
  const isSameForm = listed === current;
  listed = current;
  const rows = forms
    .slice(0, AT_ONCE)
    .map((form) =>
      row(
        form.id === current,
        TONES[form.status],
        () => open(`forms/${form.id}`),
        element("span", { title: form.file }, formName({ ...form, file: form.file.split(/[\\/]/).at(-1) })),
        element("small", { className: "muted" }, form.reason || say(`status.${form.status}`)),
      ),
    );
  fill("forms", rows, isSameForm);
  press("filters", status);
  for (const button of $("filters").children) button.onclick = () => again(button.value, 0);
  const isLast = forms.length <= AT_ONCE;
  $("forms-pager").hidden = !offset && isLast;
  Object.assign($("forms-back"), {
    disabled: !offset,
    onclick: () => again(status, Math.max(0, offset - AT_ONCE)),
  });
  Object.assign($("forms-on"), { disabled: isLast, onclick: () => again(status, offset + AT_ONCE) });
  if (document.activeElement !== $("forms-from")) $("forms-from").value = offset + 1;
  $("forms-from").onchange = ({ target }) => again(status, Math.max(0, Math.floor(target.value) - 1));
}
