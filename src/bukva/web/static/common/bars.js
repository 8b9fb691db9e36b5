// A chart of bars.

import { element, share } from "./dom.js";

/** The bars are reused where they can be, so that they glide to their new heights. */
export function fillBars(chart, values, labels, lit, digits = 2) {
  if (chart.children.length !== values.length) {
    const bar = () => element("div", {}, element("small"), element("span", {}, element("i")), element("b"));
    chart.replaceChildren(...values.map(bar));
  }
  const largest = Math.max(...values);
  const [low, high] = [Math.min(0, ...values), Math.max(0.5, largest)];
  values.forEach((value, index) => {
    const bar = chart.children[index];
    const [number, track, label] = bar.children;
    bar.className = index === lit ? "winner" : "";
    bar.title = value.toFixed(digits && 3);
    number.textContent = value.toFixed(digits);
    label.textContent = labels[index] ?? "";
    track.firstChild.style.bottom = share((Math.min(value, 0) - low) / (high - low));
    track.firstChild.style.height = share(Math.abs(value) / (high - low));
  });
  return chart;
}
