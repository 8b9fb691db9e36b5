// The stages of reading one character, and the bars of the outputs.

import { fillBars } from "../common/bars.js";
import { $, element } from "../common/dom.js";
import { say } from "../common/language.js";

const MOST_BARS = 30; // of more outputs than this, only the largest are shown
const LARGEST = 12;

/** The bar that is lit is that of `reading`, the answer on show. */
export function showStages(stages, reading) {
  const outputs = stages.find((stage) => stage.labels.length);
  $("stages-card").hidden = $("outputs").hidden = !outputs;
  if (!outputs) return;
  $("stages").replaceChildren(...stages.filter((stage) => stage !== outputs).map(panel));
  showOutputs(outputs, reading.text);
}

function panel({ key, kind, detail, size, picture, values }) {
  const title = [say(`stage.${key}`), detail && say(detail)].filter(Boolean).join(", ");
  const body = values.length
    ? fillBars(element("div", { className: "bars" }), values, [])
    : element("img", { src: picture, alt: title, className: `${kind} ${key}` });
  return element("li", {}, element("p", {}, title, " ", element("small", {}, `(${size.join("×")})`)), body);
}

function showOutputs({ values, labels }, answer) {
  const ranked = [...values.keys()].sort((one, other) => values[other] - values[one]);
  const lit = ranked.find((index) => labels[index].toUpperCase() === answer.toUpperCase());
  const largest = ranked.filter((index, rank) => rank < LARGEST || index === lit);
  const shown = values.length > MOST_BARS ? largest : [...values.keys()];
  $("outputs-note").textContent = lit === ranked[0] ? "" : say("outputsNote");
  const names = shown.map((index) => (labels[index].startsWith("<") ? say(labels[index]) : labels[index]));
  $("outputs-title").textContent =
    shown.length < values.length ? say("largestOutputs", shown.length, values.length) : say("stage.outputs");
  fillBars(
    $("output-bars"),
    shown.map((index) => values[index]),
    names,
    shown.indexOf(lit),
  );
}
