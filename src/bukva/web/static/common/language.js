// Russian or English: the user's choice, or else the browser's.

import editor from "../editor/words.js";
import projects from "../projects/words.js";
import results from "../results/words.js";
import review from "../review/words.js";
import scans from "../scans/words.js";
import trying from "../try/words.js";
import common from "./words.js";

export const WORD_LISTS = [common, projects, editor, scans, review, results, trying];
const WORDS = Object.assign({}, ...WORD_LISTS);
const FORMS = { en: ["one", "other"], ru: ["one", "few", "many"] };

const wanted = [localStorage.getItem("language") ?? "", ...navigator.languages].map(
  (tag) => tag.split("-")[0],
);
export let language = wanted.find((code) => code === "ru" || code === "en") ?? "en";

export const number = (value) => value.toLocaleString(language, { maximumFractionDigits: 2 });

export const percent = (fraction, maximumFractionDigits = 1) =>
  fraction.toLocaleString(language, { style: "percent", maximumFractionDigits, roundingMode: "floor" });

/** The phrase `key`. Each {} is the next of `values`, and {form|forms} agrees with the number before it. */
export function say(key, ...values) {
  let count;
  return (WORDS[key]?.[language === "ru" ? 1 : 0] ?? key).replace(/\{([^{}]*)\}/g, (_, forms) => {
    if (forms) return agreeing(forms.split("|"), count);
    const value = values.shift();
    return typeof value === "number" ? number((count = value)) : value;
  });
}

function agreeing(forms, count) {
  return forms[FORMS[language].indexOf(new Intl.PluralRules(language).select(count))] ?? forms[1];
}

/** "letter" or "digit" for a character that looks like one of the other kind. */
export const sayTwin = (text) =>
  /^[ОЗЧ]$/.test(text) ? say("letter") : /^[034]$/.test(text) ? say("digit") : "";

export function translatePage() {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-say]")) node.textContent = say(node.dataset.say);
  for (const node of document.querySelectorAll("[data-hint]")) node.placeholder = say(node.dataset.hint);
  for (const node of document.querySelectorAll("[data-label]")) {
    node.ariaLabel = say(node.dataset.label);
    if (node.matches("button")) node.title = node.ariaLabel;
  }
}

export function switchLanguage() {
  language = language === "ru" ? "en" : "ru";
  localStorage.setItem("language", language);
  translatePage();
}
