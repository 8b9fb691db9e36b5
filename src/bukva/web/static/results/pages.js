// The pages that are not plainly a form: what to do about each kind, and joining and parting them by hand.

import { here, link, moveTo, within } from "../common/address.js";
import { get, newestOnly, query, request, send } from "../common/api.js";
import { $, button, element, loadImage, onPress, tell } from "../common/dom.js";
import { say } from "../common/language.js";
import { showPager } from "../common/pager.js";
import { ask } from "../common/question.js";
import { job, refreshJob } from "../projects/frame.js";
import { enlarge } from "../review/field.js";

const AT_ONCE = 24;
const COUNTS = {
  failed: "failed",
  unmatched: "unmatched",
  unconfirmed: "unconfirmed",
  copy: "copies",
  blank: "blank",
};
const fetchGroups = newestOnly((path) => get(within(`batch/pages?${path}`)));
let offset = 0;
let listed; // what the cards show: drawing them again would load their pictures again
const ticked = new Set(); // forms to join; they may be on different pages of the list

// `here.place` is a kind of page, or the id of one form.
export const pagesView = {
  needsBatch: true,
  enter() {
    [offset, listed] = [0, ""];
    ticked.clear();
    tell("pages-message");
    return show();
  },
  follow: show,
};

async function show() {
  const kinds = Object.keys(COUNTS).filter((kind) => job.counts[COUNTS[kind]]);
  const form = Number(here.place);
  const kind = form ? "form" : kinds.includes(here.place) ? here.place : kinds[0];
  const total = job.counts[COUNTS[kind]] ?? 0;
  if (offset >= total) offset = 0;
  const groups = kind ? await fetchGroups(query(form ? { form } : { kind, offset, limit: AT_ONCE })) : [];
  const kindLink = (each) =>
    element(
      "a",
      { className: "button", href: link("pages", each), ariaCurrent: each === kind ? "true" : null },
      say(`kind.${each}`),
      element("b", {}, job.counts[COUNTS[each]]),
    );
  $("page-kinds").replaceChildren(...kinds.map(kindLink));
  $("page-kinds").hidden = !kinds.length;
  Object.assign($("pages-advice"), {
    textContent: say(`advice.${kind ?? "none"}`),
    className: kind ? "muted" : "placeholder",
  });
  const content = JSON.stringify([groups, kind]);
  if (content !== listed) $("page-groups").replaceChildren(...groups.map((group) => card(group, kind)));
  listed = content;
  $("join").hidden = kind !== "unmatched";
  $("join").disabled = ticked.size < 2;
  showPager("pages-pager", { offset, limit: AT_ONCE, total }, (to) => ((offset = to), show()));
}

/** Makes a change, and shows how things stand after it. */
async function change(sending, told) {
  await sending;
  tell("pages-message", told, "good");
  await refreshJob();
  await show();
}

const post = (path, body) => send("POST", within(`batch/${path}`), body);

function picture(page, canPart) {
  const name = say("filePage", page.file, page.number);
  const src = `/api/${within(`batch/pages/${page.id}/image`)}`;
  const image = element("img", {
    src,
    alt: name,
    loading: "lazy",
    onclick: async () => enlarge(await loadImage(src, name)),
  });
  image.onerror = () => image.replaceWith(element("p", { className: "placeholder" }, say("noPicture")));
  const part = button(say("part"), () => change(post(`pages/${page.id}/part`), say("parted")), "quiet");
  return element(
    "figure",
    {},
    image,
    element("figcaption", { className: "muted" }, name),
    canPart ? part : "",
  );
}

function tick(form) {
  const onchange = ({ target }) => {
    ticked[target.checked ? "add" : "delete"](form);
    $("join").disabled = ticked.size < 2;
  };
  return element(
    "label",
    { className: "tick" },
    element("input", { type: "checkbox", checked: ticked.has(form), onchange }),
    say("pickToJoin"),
  );
}

async function remove({ form, pages }, hasValues) {
  const question = {
    title: say("deletePages"),
    note: say(hasValues ? "deleteFormNote" : "deletePageNote"),
    yes: say("delete"),
    isDestructive: true,
  };
  if (!(await ask(question))) return;
  await request(within(form ? `batch/forms/${form.id}` : `batch/pages/${pages[0].id}`), { method: "DELETE" });
  ticked.delete(form?.id);
  if (Number(here.place)) moveTo({ place: "" });
  await change(null, say("deleted"));
}

function card(group, kind) {
  const { form, pages, summary, first_field } = group;
  const confirm = (text, wholeFile, className) =>
    button(
      text,
      async () =>
        change(null, say("confirmed", await post(`forms/${form.id}/confirm`, { whole_file: wholeFile }))),
      className,
    );
  const actions = [
    form?.unconfirmed && confirm(say("confirmForm"), false, "primary"),
    form?.unconfirmed && confirm(say("confirmFile"), true),
    kind === "unmatched" && tick(form.id),
    first_field &&
      element("a", { className: "button", href: link("review", first_field) }, say("openFields")),
    kind === "form" &&
      first_field &&
      !form.unconfirmed &&
      (pages.length > 1 || form.unmatched) &&
      button(say("regroup"), () => change(post(`forms/${form.id}/unconfirm`), say("regrouped"))),
    button(say("delete"), () => remove(group, Boolean(first_field))),
  ];
  return element(
    "article",
    { className: "group stack" },
    element("div", { className: "pictures" }, ...pages.map((page) => picture(page, pages.length > 1))),
    summary ? element("b", {}, summary) : "",
    form?.reason
      ? element("p", { dataset: { tone: form.status === "failed" ? "bad" : "warn" } }, form.reason)
      : "",
    element("div", { className: "row actions" }, ...actions.filter(Boolean)),
  );
}

onPress($("join"), async () => {
  let [form, ...others] = ticked;
  ticked.clear();
  try {
    for (const other of others) form = (await post(`forms/${form}/join`, { other })).id;
    location.hash = link("pages", form);
  } finally {
    await change(null, "");
  }
});
