// The lists beside the field: the batch's forms, and the fields of the open form.

import { valueText } from "./answer.js";
import { get } from "./api.js";
import { $, element, press, tell } from "./dom.js";
import { say, sayCause } from "./language.js";

const AT_ONCE = 50; // forms in the list
const TONES = { ok: "good", review: "warn", failed: "bad" };
let [status, offset, turn] = ["", 0, 0];

export const formName = ({ file, page }) => (page > 1 ? say("filePage", file, page) : file);

function row(isCurrent, tone, onclick, ...children) {
  const made = element("button", { onclick, ariaCurrent: isCurrent ? "true" : null }, ...children);
  made.dataset.state = tone;
  return made;
}

function fill(id, rows) {
  const list = $(id);
  list.replaceChildren(
    ...(rows.length ? rows : [element("p", { className: "placeholder" }, say("noForms"))]),
  );
  const current = list.querySelector("[aria-current]");
  if (current) list.scrollTop = current.offsetTop - list.clientHeight / 2;
}

export function listFields(fields, current, open) {
  const rows = fields.map((field) =>
    row(
      field.id === current,
      field.reviewed ? "good" : field.reading.doubtful ? "warn" : "",
      () => open(`fields/${field.id}`),
      element("span", { className: "muted" }, field.label || field.name),
      element("span", { className: field.value ? "" : "muted" }, valueText(field)),
    ),
  );
  $("fields-card").hidden = !rows.length;
  fill("fields", rows);
}

export async function listForms(current, open) {
  const again = (...chosen) => {
    [status, offset] = chosen;
    listForms(current, open);
  };
  const mine = ++turn;
  const path = `batch/forms?offset=${offset}&limit=${AT_ONCE + 1}${status && `&status=${status}`}`;
  const forms = await get(path).catch((error) => tell("review-message", error.message, "bad"));
  if (!forms || mine !== turn) return;
  const rows = forms
    .slice(0, AT_ONCE)
    .map((form) =>
      row(
        form.id === current,
        TONES[form.status],
        () => open(`forms/${form.id}`),
        element("span", { title: form.file }, formName({ ...form, file: form.file.split(/[\\/]/).at(-1) })),
        element("small", { className: "muted" }, sayCause(form.reason) || say(`status.${form.status}`)),
      ),
    );
  fill("forms", rows);
  press("filters", status);
  for (const button of $("filters").children) button.onclick = () => again(button.value, 0);
  const isLast = forms.length <= AT_ONCE;
  $("forms-pager").hidden = !offset && isLast;
  Object.assign($("forms-back"), {
    disabled: !offset,
    onclick: () => again(status, Math.max(0, offset - AT_ONCE)),
  });
  Object.assign($("forms-on"), { disabled: isLast, onclick: () => again(status, offset + AT_ONCE) });
  $("forms-from").value = offset + 1;
  $("forms-from").onchange = ({ target }) => again(status, Math.max(0, Math.floor(target.value) - 1));
}
