// What stands above every view of a project: its name, its steps, and the progress of uploading and reading.

import { here, link, within } from "../common/address.js";
import { get, request } from "../common/api.js";
import { $, element, onPress, refill, tell } from "../common/dom.js";
import { say } from "../common/language.js";
import { cancelUploads, uploadProgress } from "../scans/uploads.js";

const STEPS = [["form"], ["scans"], ["review", "characters", "teach"], ["results", "pages", "exam"]];
const [BUSY_POLL, IDLE_POLL] = [1000, 3000]; // ms; scans may also come from a phone, or from another tab

/** The open project, or the batch of --batch: {name, counts, reading, ...}. */
export const job = {};
let follow, timer;
let behind = 0; // changes that the view has yet to follow

export const isReading = () => ["reading", "waiting"].includes(job.reading?.state);

/** How many pages or forms wait for the user's decision. */
export const troubledPages = (counts) => (counts ? counts.failed + counts.unmatched + counts.unconfirmed : 0);

export function firstView() {
  if (!job.counts) return "form";
  if (!job.counts.forms) return "scans";
  return job.counts.pending ? "review" : "results";
}

const fetchJob = () => get(here.project ? within() : "batch");

export async function loadJob(isWanted) {
  follow = undefined;
  const loaded = isWanted ? await fetchJob() : {};
  for (const key of Object.keys(job)) delete job[key];
  Object.assign(job, loaded);
}

/** Asks the server again. The view follows if anything has changed. */
export async function refreshJob() {
  const [project, before] = [here.project, JSON.stringify([job.counts, job.reading?.state])];
  const loaded = await fetchJob();
  if (!follow || project !== here.project) return;
  Object.assign(job, loaded);
  paint();
  if (JSON.stringify([job.counts, job.reading?.state]) !== before) followInTurn();
}

/** While a slow view is catching up, further changes wait and count as one. */
async function followInTurn() {
  if (behind++) return;
  try {
    for (; behind; behind--) {
      behind = 1;
      await follow?.();
    }
  } finally {
    behind = 0;
  }
}

export function noteCounts(counts) {
  job.counts = counts;
  if (follow) paint();
}

export function showFrame(isShown, onChange) {
  follow = isShown ? onChange : undefined;
  $("frame").hidden = !isShown;
  document.title = isShown && (job.name || job.title) ? `${job.name || job.title} · bukva` : "bukva";
  if (isShown) paint();
}

function paint() {
  $("batch-title").textContent = job.name || job.title || say("batch");
  const step = STEPS.find((views) => views.includes(here.view));
  const numbers = { review: job.counts?.pending, pages: troubledPages(job.counts) };
  const tab = (view, text, isCurrent, number) =>
    element(
      "a",
      { href: link(view), ariaCurrent: isCurrent ? "page" : null },
      text,
      number ? element("b", {}, number) : "",
    );
  const steps = STEPS.slice(here.project ? 0 : 2);
  fill(
    "steps",
    steps.map((views) =>
      tab(views[0], say(`view.${views[0]}`), views === step, numbers[views[0]] || numbers[views[1]]),
    ),
  );
  fill(
    "tabs",
    step.length > 1
      ? step.map((view) =>
          tab(view, say(`tab.${view}`), view === here.view, view === "pages" && numbers.pages),
        )
      : [],
  );
  $("steps").classList.toggle("numbered", Boolean(here.project));
  paintActivity();
  paintEmpty();
  if (here.project) timer ??= setTimeout(poll, isReading() ? BUSY_POLL : IDLE_POLL);
}

function fill(id, links) {
  $(id).hidden = !links.length;
  refill(id, links);
}

async function poll() {
  timer = undefined;
  if (!follow || !here.project) return;
  try {
    if (document.hidden) paint();
    else await refreshJob();
  } catch (error) {
    showActivity(error.message, "bad");
    timer ??= setTimeout(poll, IDLE_POLL);
  }
}

function showActivity(text, tone, { done, total } = {}) {
  tell("activity-text", text, tone);
  $("activity").hidden = !text;
  $("activity-bar").hidden = $("stop").hidden = Boolean(tone);
  $("resume").hidden = true;
  if (total) $("activity-bar").value = done / total;
  else $("activity-bar").removeAttribute("value");
}

export function paintActivity() {
  const { state, done, total, error } = job.reading ?? {};
  const sent = uploadProgress(here.project);
  if (sent) showActivity(say("uploading", sent.done, sent.total), "", sent);
  else if (state === "reading")
    showActivity(done ? say("readingPages", done, total) : say("startingToRead"), "", done && job.reading);
  else if (state === "waiting") showActivity(say("waitingTurn"), "");
  else if (state === "stopped" && (job.counts || error))
    showActivity(error || say("stopped"), error ? "bad" : "warn");
  else showActivity("");
  $("resume").hidden = Boolean(sent) || state !== "stopped";
}

function paintEmpty() {
  const [title, view] = !job.counts
    ? ["needsFormFirst", "form"]
    : isReading()
      ? ["firstPagesSoon", ""]
      : ["nothingRead", "scans"];
  $("empty-title").textContent = say(title);
  Object.assign($("empty-link"), {
    href: link(view),
    textContent: view && say(`go.${view}`),
    hidden: !view || !here.project,
  });
}

onPress($("stop"), async () => {
  cancelUploads(here.project);
  await request(within("reading"), { method: "DELETE" });
  await refreshJob();
});
onPress($("resume"), async () => {
  await request(within("reading"), { method: "POST" });
  await refreshJob();
});
