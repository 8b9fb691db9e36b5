// "‹ 51–100 of 240 ›" under a long list.

import { $, element } from "./dom.js";
import { say } from "./language.js";

/** Fills the element `id`, which hides if one page holds all. `go` is given the new offset. */
export function showPager(id, { offset, limit, total }, go) {
  const step = (text, label, to, disabled) =>
    element("button", { ariaLabel: say(label), disabled, onclick: () => go(to) }, text);
  const last = Math.max(0, Math.ceil(total / limit) - 1) * limit;
  const isLong = total > 3 * limit;
  $(id).hidden = !offset && total <= limit;
  $(id).replaceChildren(
    isLong ? step("«", "firstPage", 0, !offset) : "",
    step("‹", "back", Math.max(0, offset - limit), !offset),
    element("span", { className: "muted" }, say("range", offset + 1, Math.min(total, offset + limit), total)),
    step("›", "forward", offset + limit, offset >= last),
    isLong ? step("»", "lastPage", last, offset >= last) : "",
  );
}
