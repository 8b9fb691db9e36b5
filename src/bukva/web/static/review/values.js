// A field's value in words.

import { say } from "../common/language.js";

export const SEPARATOR = ", "; // between the options of a choice

/** A value as it stands on the form: a date has its day first. */
export function written(field, value) {
  return field.type === "date" ? value.replace(/^(\d{4})-(\d\d)-(\d\d)$/, "$3.$2.$1") : value;
}

export function valueText(field, value = field.value) {
  if (typeof value === "boolean") return say(value ? "ticked" : "unticked");
  return written(field, value) || say("blank");
}

export const fieldTitle = (field) => field.label || field.name;

export const formName = ({ file, page }) => (page > 1 ? say("filePage", file, page) : file);
