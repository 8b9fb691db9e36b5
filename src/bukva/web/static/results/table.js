// The table of forms: sorted, filtered and searched by the server, a page of rows at a time.

import { link, within } from "../common/address.js";
import { get, newestOnly, query } from "../common/api.js";
import { $, afterPause, element, refill } from "../common/dom.js";
import { number, say } from "../common/language.js";
import { showPager } from "../common/pager.js";
import { recall, remember } from "../common/remembered.js";
import { job } from "../projects/frame.js";
import { fieldTitle, formName, valueText } from "../review/values.js";
import { showExports } from "./exports.js";

const AT_ONCE = 50;
const TYPING_PAUSE = 200; // ms
const TONES = { ok: "good", review: "warn", failed: "bad" };
const fetchTable = newestOnly((wanted) => get(within(`batch/table?${query({ ...wanted, limit: AT_ONCE })}`)));
let wanted; // what the server is asked for

export const tableView = {
  needsBatch: true,
  enter({ place }) {
    wanted = recall("table") ?? {
      offset: 0,
      search: "",
      status: "",
      sort: "",
      descending: false,
      template: 0,
    };
    $("search").value = wanted.search;
    $("table-status").value = wanted.status;
    showExports("table-exports");
    return show(place === "score" ? { sort: place, descending: true, offset: 0 } : {});
  },
  follow: () => show({}),
};

async function show(changes) {
  remember("table", Object.assign(wanted, changes));
  const { titles, columns, has_scores, rows, total } = await fetchTable(wanted).catch((error) => {
    remember("table", null); // it may sort by a field that is gone
    throw error;
  });
  if (!rows.length && wanted.offset) return show({ offset: 0 });
  $("table-template").replaceChildren(...titles.map((title, value) => element("option", { value }, title)));
  Object.assign($("table-template"), { value: wanted.template, hidden: titles.length < 2 });
  const headings = [
    ["file", say("fileColumn")],
    ["status", say("status")],
    ...(has_scores ? [["score", say("score")]] : []),
    ...columns.map((each) => [each.name, fieldTitle(each)]),
  ];
  const focused = document.activeElement.dataset.sort;
  refill("table-headings", headings.map(heading));
  refill(
    "table-rows",
    rows.map((row) => line(row, columns, has_scores)),
  );
  [...$("table").querySelectorAll("th button")].find(({ dataset }) => dataset.sort === focused)?.focus();
  $("table-empty").textContent = rows.length ? "" : say("nothingMatches");
  Object.assign($("table-note"), {
    href: link("review"),
    textContent: job.counts.pending ? say("doubtsLeft", job.counts.pending) : "",
  });
  showPager("table-pager", { offset: wanted.offset, limit: AT_ONCE, total }, (offset) => show({ offset }));
}

function heading([sort, title]) {
  const isSorted = wanted.sort === sort;
  const onclick = () => show({ sort, descending: wanted.sort === sort && !wanted.descending, offset: 0 });
  const ariaSort = isSorted ? (wanted.descending ? "descending" : "ascending") : null;
  return element("th", { ariaSort }, element("button", { onclick, title, dataset: { sort } }, title));
}

function line({ form, cells }, columns, hasScores) {
  const name = formName({ ...form, file: form.file.split(/[\\/]/).at(-1) });
  const status = element(
    "span",
    { className: "badge", title: form.reason, dataset: { tone: TONES[form.status] ?? "" } },
    say(`status.${form.status}`),
  );
  const cell = ({ id, value, state, reason }, index) => {
    const text = typeof value === "boolean" ? (value ? "✓" : "") : value && valueText(columns[index], value);
    return element(
      "td",
      { className: state },
      element("a", { href: link("review", id), title: reason, ariaLabel: text ? null : say("blank") }, text),
    );
  };
  return element(
    "tr",
    {},
    element(
      "td",
      { className: "muted" },
      element("a", { href: link("pages", form.id), title: form.file }, name),
    ),
    element(
      "td",
      {},
      element(
        "a",
        {
          href: form.pending
            ? link("review", cells.find(({ state }) => state === "weak")?.id)
            : link("pages", form.id),
        },
        status,
      ),
    ),
    hasScores ? element("td", { className: "score" }, form.score === null ? "" : number(form.score)) : "",
    ...(cells.length
      ? cells.map(cell)
      : [element("td", { className: "muted reason", colSpan: columns.length }, form.reason)]),
  );
}

$("search").oninput = afterPause(TYPING_PAUSE, () => show({ search: $("search").value, offset: 0 }));
$("table-status").onchange = ({ target }) => show({ status: target.value, offset: 0 });
$("table-template").onchange = ({ target }) => show({ template: Number(target.value), sort: "", offset: 0 });
