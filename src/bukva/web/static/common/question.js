// A question in a window of its own.

import { $ } from "./dom.js";

/** Gives null if cancelled; otherwise true, or the typed text if there is an `answer` to start from. */
export function ask({ title, note = "", yes, answer, isDestructive = false }) {
  const isTyped = answer !== undefined;
  $("question-title").textContent = title;
  Object.assign($("question-note"), { textContent: note, hidden: !note });
  Object.assign($("question-answer"), { value: answer ?? "", hidden: !isTyped, required: isTyped });
  Object.assign($("question-yes"), {
    textContent: yes,
    className: isDestructive ? "primary danger" : "primary",
  });
  $("question").returnValue = "";
  $("question").showModal();
  if (isTyped) $("question-answer").select();
  else $(isDestructive ? "question-no" : "question-yes").focus();
  return new Promise((resolve) => {
    $("question").onclose = () =>
      resolve($("question").returnValue === "yes" ? !isTyped || $("question-answer").value : null);
  });
}
