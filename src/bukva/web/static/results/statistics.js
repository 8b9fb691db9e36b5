// How the class did: the spread of scores, and each task's share of right answers.

import { link, within } from "../common/address.js";
import { get, newestOnly } from "../common/api.js";
import { fillBars } from "../common/bars.js";
import { $, element, share } from "../common/dom.js";
import { number, percent, say } from "../common/language.js";
import { job } from "../projects/frame.js";
import { showExports } from "./exports.js";

const MOST_BARS = 15;
const fetchStatistics = newestOnly(() => get(within("batch/statistics")));

export async function showStatistics(hasKey, isSettled) {
  const { scores = [], most, unscored, tasks } = hasKey ? await fetchStatistics() : {};
  $("statistics").hidden = !scores.length && !unscored;
  if ($("statistics").hidden) return;
  const pupils = scores.reduce((sum, [, count]) => sum + count, 0);
  const mean = scores.reduce((sum, [score, count]) => sum + score * count, 0) / (pupils || 1);
  $("scores-summary").textContent = [
    say("scoresSummary", pupils, mean, most),
    unscored && say("unscored", unscored),
  ]
    .filter(Boolean)
    .join(" ");
  Object.assign($("scores-note"), {
    href: link("review"),
    textContent: job.counts.pending ? say("scoresMayChange", job.counts.pending) : "",
  });
  $("scores-link").href = link("results", "score");
  showExports("exam-exports", isSettled);
  showSpread(scores, most);
  showTasks(tasks);
}

function showSpread(scores, most) {
  const width = Math.ceil((most + 1) / MOST_BARS); // points a bar
  const counts = Array(Math.floor(most / width) + 1).fill(0);
  for (const [score, count] of scores) counts[Math.floor(score / width)] += count;
  fillBars(
    $("score-bars"),
    counts,
    counts.map((_, index) => `${index * width}${width > 1 ? "+" : ""}`),
    -1,
    0,
  );
}

function showTasks(tasks) {
  const hasVariants = new Set(tasks.map(({ variant }) => variant)).size > 1;
  const titles = [hasVariants && "variant", "task", "rightAnswer", "shareRight", "wrongAnswers"].filter(
    Boolean,
  );
  const line = (task) => {
    const bar = element(
      "span",
      { className: "track" },
      element("i", { style: { width: share(task.share ?? 0) } }),
    );
    const wrong = task.wrong.map(([answer, count]) => `${answer} (${number(count)})`).join("; ");
    const cells = [
      hasVariants && [task.variant],
      [task.label || task.task],
      [task.answer],
      [bar, task.pupils ? percent(task.share, 0) : "—"],
      [wrong],
    ];
    return element("tr", {}, ...cells.filter(Boolean).map((parts) => element("td", {}, ...parts)));
  };
  $("tasks").replaceChildren(
    element("thead", {}, element("tr", {}, ...titles.map((key) => element("th", {}, say(`column.${key}`))))),
    element("tbody", {}, ...tasks.map(line)),
  );
}
