// The stages of reading one character, and the bars of the outputs.

import { $, element, share } from "./dom.js";
import { say } from "./language.js";

const MOST_BARS = 30; // of more outputs than this, only the largest are shown
const LARGEST = 12;

export function showStages(stages) {
  const outputs = stages.find((stage) => stage.labels.length);
  $("stages-card").hidden = $("outputs").hidden = !outputs;
  if (!outputs) return;
  $("stages").replaceChildren(...stages.filter((stage) => stage !== outputs).map(panel));
  showOutputs(outputs);
}

function panel({ key, kind, detail, size, picture, values }) {
  const title = [say(`stage.${key}`), detail && say(detail)].filter(Boolean).join(", ");
  const body = values.length
    ? fillBars(element("div", { className: "bars" }), values, [])
    : element("img", { src: picture, alt: title, className: `${kind} ${key}` });
  return element("li", {}, element("p", {}, title, " ", element("small", {}, `(${size.join("×")})`)), body);
}

function showOutputs({ values, labels }) {
  const ranked = [...values.keys()].sort((one, other) => values[other] - values[one]);
  const shown = values.length > MOST_BARS ? ranked.slice(0, LARGEST) : [...values.keys()];
  const names = shown.map((index) => (labels[index].startsWith("<") ? say(labels[index]) : labels[index]));
  $("outputs-title").textContent =
    shown.length < values.length ? say("largestOutputs", LARGEST, values.length) : say("stage.outputs");
  fillBars(
    $("output-bars"),
    shown.map((index) => values[index]),
    names,
  );
}

/** The bars are reused where they can be, so that they glide to their new heights. */
function fillBars(chart, values, labels) {
  if (chart.children.length !== values.length) {
    const bar = () => element("div", {}, element("small"), element("span", {}, element("i")), element("b"));
    chart.replaceChildren(...values.map(bar));
  }
  const largest = Math.max(...values);
  const [low, high] = [Math.min(0, ...values), Math.max(0.5, largest)];
  values.forEach((value, index) => {
    const bar = chart.children[index];
    const [number, track, label] = bar.children;
    bar.className = labels.length && value === largest ? "winner" : "";
    bar.title = value.toFixed(3);
    number.textContent = value.toFixed(2);
    label.textContent = labels[index] ?? "";
    track.firstChild.style.bottom = share((Math.min(value, 0) - low) / (high - low));
    track.firstChild.style.height = share(Math.abs(value) / (high - low));
  });
  return chart;
}
