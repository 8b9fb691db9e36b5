// Russian or English: the user's choice, or else the browser's.

import { CAUSES, WORDS } from "./words.js";

const wanted = [localStorage.getItem("language") ?? "", ...navigator.languages].map(
  (tag) => tag.split("-")[0],
);
const language = wanted.find((code) => code === "ru" || code === "en") ?? "en";
const numbers = new Intl.NumberFormat(language);
const percents = new Intl.NumberFormat(language, {
  style: "percent",
  maximumFractionDigits: 1,
  roundingMode: "floor",
});

export const percent = (fraction) => percents.format(fraction);

/** The phrase `key`, with each {} replaced by the next of `values`. */
export function say(key, ...values) {
  const shown = values.map((value) => (typeof value === "number" ? numbers.format(value) : value));
  return (WORDS[key]?.[language === "ru" ? 1 : 0] ?? key).replaceAll("{}", () => shown.shift());
}

/** A cause that the server gave in English. One that is not listed stays as it is. */
export function sayCause(cause) {
  return language === "ru" ? CAUSES.reduce((text, pair) => text.replace(...pair), cause) : cause;
}

/** "letter" or "digit" for a character that looks like one of the other kind. */
export const sayTwin = (text) =>
  /^[ОЗЧ]$/.test(text) ? say("letter") : /^[034]$/.test(text) ? say("digit") : "";

export function translatePage() {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-say]")) node.textContent = say(node.dataset.say);
  for (const node of document.querySelectorAll("[data-label]")) node.ariaLabel = say(node.dataset.label);
}

export function switchLanguage() {
  localStorage.setItem("language", language === "ru" ? "en" : "ru");
  location.reload();
}
