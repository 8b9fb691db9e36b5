// What this tab remembers of a project across a reload. The browser forgets it when the tab closes.

import { here } from "./address.js";

const keyOf = (name, project) => `${project}/${name}`;

export const recall = (name) => JSON.parse(sessionStorage.getItem(keyOf(name, here.project)));

/** A null `value` forgets. */
export function remember(name, value) {
  if (value === null) sessionStorage.removeItem(keyOf(name, here.project));
  else sessionStorage.setItem(keyOf(name, here.project), JSON.stringify(value));
}

export function forgetProject(project) {
  for (const key of Object.keys(sessionStorage))
    if (key.startsWith(keyOf("", project))) sessionStorage.removeItem(key);
}
