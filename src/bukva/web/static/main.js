// Starts the page, and switches between its views by the address's #fragment.

import { here, moveTo, parseAddress } from "./common/address.js";
import { get, server } from "./common/api.js";
import { $, complain, tell } from "./common/dom.js";
import { handleDrops } from "./common/dropping.js";
import { switchLanguage, translatePage } from "./common/language.js";
import { editorView } from "./editor/editor.js";
import { firstView, job, loadJob, showFrame } from "./projects/frame.js";
import { projectsView } from "./projects/projects.js";
import { examView } from "./results/exam.js";
import { pagesView } from "./results/pages.js";
import { tableView } from "./results/table.js";
import { charactersView } from "./review/characters.js";
import { reviewView } from "./review/review.js";
import { teachView } from "./review/teach.js";
import { scansView } from "./scans/scans.js";
import { tryView } from "./try/try.js";

// A view has `enter`, and may have: `leave`, which gives false to stay; `take`, for dropped files;
// `follow`, called as pages are read; and `needsForm` or `needsBatch`, without which a notice stands in for it.
const VIEWS = {
  projects: projectsView,
  try: tryView,
  form: editorView,
  scans: scansView,
  review: reviewView,
  characters: charactersView,
  teach: teachView,
  results: tableView,
  pages: pagesView,
  exam: examView,
};
let shown;
let routing = Promise.resolve();

/** The `hash` is the one that was asked for: a view that was still opening may have written over it since. */
async function route(hash) {
  const wanted = parseAddress(hash);
  if ((await shown?.leave?.()) === false) return moveTo(here);
  if (!Object.hasOwn(VIEWS, wanted.view)) wanted.view = "";
  if (!wanted.project && !server.has_batch && wanted.view !== "try") wanted.view = "projects";
  if (!wanted.project && ["", "form", "scans"].includes(wanted.view)) wanted.view = "review";
  tell("page-message");
  moveTo(wanted);
  await enter();
}

async function enter() {
  let inJob = !["projects", "try"].includes(here.view);
  try {
    await loadJob(inJob);
  } catch (error) {
    if (error.status === 404 && here.project) moveTo({ project: "", view: "projects", place: "" });
    else throw error;
    inJob = false;
    complain(error);
  }
  if (!here.view) moveTo({ ...here, view: firstView() });
  const isEmpty = lacksContent();
  shown = isEmpty ? { follow: () => lacksContent() || inTurn(enter) } : VIEWS[here.view];
  const section = `${isEmpty ? "empty" : here.view}-view`;
  for (const view of document.querySelectorAll("main > section")) view.hidden = view.id !== section;
  const tab = here.view === "try" ? "try" : inJob && !here.project ? "batch" : "projects";
  for (const link of document.querySelectorAll(".top nav a"))
    link.ariaCurrent = link.id === `to-${tab}` ? "page" : null;
  showFrame(inJob, () => shown.follow?.());
  await shown.enter?.(here);
}

function lacksContent() {
  const { needsForm, needsBatch } = VIEWS[here.view];
  return needsBatch ? !job.counts?.forms && !job.counts?.blank : needsForm && !job.counts;
}

/** One change of view at a time, so that a slow one never paints over the next. */
function inTurn(change) {
  routing = routing.then(change).catch(complain);
}

translatePage();
addEventListener("unhandledrejection", (event) => complain(event.reason));
$("page-message").onclick = () => tell("page-message");
$("language").onclick = () => {
  switchLanguage();
  inTurn(enter);
};
Object.assign(server, await get("about"));
$("to-batch").hidden = !server.has_batch;
handleDrops((files) => (shown?.take ?? (here.project ? scansView : tryView).take)(files));
addEventListener("hashchange", (event) => inTurn(() => route(new URL(event.newURL).hash)));
inTurn(() => route(location.hash));
