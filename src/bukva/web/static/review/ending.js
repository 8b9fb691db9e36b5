// How far the review is, and what it says when no field is left.

import { link } from "../common/address.js";
import { $, tell } from "../common/dom.js";
import { say } from "../common/language.js";
import { isReading, job, troubledPages } from "../projects/frame.js";

export function showProgress(counts) {
  $("progress-text").textContent = say("progress", counts.pending, counts.forms - counts.failed);
  const seen = counts.pending + counts.reviewed;
  $("progress").value = seen ? counts.reviewed / seen : Number(counts.forms > counts.failed);
  $("failed-count").textContent = counts.failed || "";
}

export function showEnding(counts) {
  const [title, note, tone, view, action] = ending(counts);
  tell("done-title", title, tone);
  $("done-note").textContent = note;
  Object.assign($("done-link"), { href: link(view), textContent: action ?? "", hidden: !view });
}

function ending(counts) {
  const pages = troubledPages(counts);
  if (isReading()) return [say("stillReading"), say("stillReadingNote"), "busy"];
  if (counts.forms === counts.failed)
    return [say("noneRead"), say("noneReadNote"), "bad", "pages", say("seePages")];
  if (job.reading?.state === "stopped") return [say("unreadLeft"), say("unreadLeftNote"), "warn"];
  if (pages) return [say("pagesLeft", pages), say("pagesLeftNote"), "warn", "pages", say("seePages")];
  return [say("allDone"), say("allDoneNote"), "good", "results", say("seeTable")];
}
