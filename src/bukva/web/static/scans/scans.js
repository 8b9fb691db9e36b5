// The Scans view: takes files, folders and photos, and has them read.

import { here, link, within } from "../common/address.js";
import { request } from "../common/api.js";
import { $, element, onPress, tell } from "../common/dom.js";
import { pickWith } from "../common/dropping.js";
import { number, say } from "../common/language.js";
import { job, paintActivity, refreshJob, troubledPages } from "../projects/frame.js";
import { showPhone } from "./phone.js";
import { uploadScans } from "./uploads.js";

let copies = { project: "", files: [] }; // the filled copies from which a form was found
let told = {}; // {project, result} of the last upload

export const offerCopies = (files) => (copies = { project: here.project, files });

export const scansView = {
  async enter() {
    show();
    await showPhone();
  },
  follow: show,
  take: takeScans,
};

export async function takeScans(files) {
  const { project } = here;
  if (!project) throw new Error(say("scansNeedProject"));
  told = {};
  location.hash = link("scans");
  show();
  told = { project, result: await uploadScans(project, files, paintActivity) };
  try {
    if (!told.result.unsent) await request(within("reading", project), { method: "POST" });
    await refreshJob();
  } finally {
    paintActivity();
    show();
  }
}

function show() {
  const {
    added = 0,
    known = 0,
    refusals = [],
    unsent = 0,
  } = told.project === here.project ? told.result : {};
  const parts = [added && say("added", added), known && say("known", known), unsent && say("unsent", unsent)];
  tell("scans-message", parts.filter(Boolean).join(" "), unsent ? "warn" : "good");
  $("scans-refused").replaceChildren(...refusals.map((text) => element("li", {}, text)));
  $("scans-copies").hidden = copies.project !== here.project;
  $("scans-copies").textContent = say("addCopies", copies.files.length);
  const { counts } = job;
  $("scans-summary").hidden = Boolean(counts) && !counts.forms && !counts.blank;
  const figures = counts
    ? [
        ["formsRead", counts.forms - counts.failed - counts.copies, "results"],
        ["fieldsPending", counts.pending, "review"],
        ["pagesTroubled", troubledPages(counts), "pages"],
        ["pagesSkipped", counts.blank + counts.copies, "pages"],
      ]
    : [];
  const figure = ([key, count, view]) => [
    element("dt", {}, element("a", { href: link(view) }, say(key))),
    element("dd", {}, number(count)),
  ];
  $("scans-counts").replaceChildren(...figures.filter(([, count], index) => count || !index).flatMap(figure));
  const [view, key] = !counts
    ? ["form", "go.form"]
    : counts.pending
      ? ["review", "toReviewStep"]
      : ["results", "toResults"];
  Object.assign($("scans-next"), { href: link(view), textContent: say(key) });
}

pickWith("scans-drop", takeScans);
pickWith("scans-folder", takeScans, { webkitdirectory: true, accept: "" });
pickWith("scans-camera", takeScans, { accept: "image/*", multiple: false });
$("scans-camera-input").setAttribute("capture", "environment");
onPress($("scans-copies"), () => {
  copies.project = "";
  return takeScans(copies.files);
});
