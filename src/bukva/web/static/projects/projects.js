// The Projects view: lists them, and makes, renames and deletes them.

import { link, within } from "../common/address.js";
import { get, request, send } from "../common/api.js";
import { $, button, element, onPress } from "../common/dom.js";
import { language, say } from "../common/language.js";
import { ask } from "../common/question.js";
import { forgetProject } from "../common/remembered.js";

export const projectsView = { enter: list };

async function list() {
  const { folder, projects } = await get("projects");
  $("project-list").replaceChildren(...projects.map(card));
  $("how").hidden = projects.length > 0;
  $("workspace").textContent = projects.length ? say("keptIn", folder) : "";
}

function standing({ counts, reading }) {
  if (["reading", "waiting"].includes(reading.state)) return [say("beingRead"), "busy"];
  if (!counts) return [say("needsForm"), ""];
  if (reading.state !== "idle") return [say("hasUnread"), "warn"];
  if (!counts.forms) return [say("needsScans"), ""];
  if (counts.pending) return [say("fieldsToReview", counts.pending), "warn"];
  return counts.review || counts.failed ? [say("pagesToSee"), "warn"] : [say("finished"), "good"];
}

function card(project) {
  const { name, counts, changed } = project;
  const [text, tone] = standing(project);
  const date = new Date(1000 * changed).toLocaleDateString(language, { dateStyle: "long" });
  return element(
    "article",
    { className: "card stack project" },
    element("a", { href: link("", "", name) }, element("h2", {}, name)),
    element(
      "p",
      { className: "muted" },
      counts?.forms ? `${say("formCount", counts.forms - counts.failed - counts.copies)} · ` : "",
      date,
    ),
    element(
      "div",
      { className: "row" },
      element("span", { className: "badge", dataset: { tone } }, text),
      element("span", { className: "filler" }),
      button(say("rename"), () => rename(name), "quiet"),
      button(say("delete"), () => remove(name), "quiet"),
    ),
  );
}

async function rename(old) {
  const name = await ask({ title: say("projectName"), yes: say("rename"), answer: old });
  if (!name) return;
  await send("PATCH", within("", old), { name });
  forgetProject(old);
  await list();
}

async function remove(name) {
  if (
    !(await ask({
      title: say("deleteProject", name),
      note: say("deleteProjectNote"),
      yes: say("delete"),
      isDestructive: true,
    }))
  )
    return;
  await request(within("", name), { method: "DELETE" });
  forgetProject(name);
  await list();
}

onPress($("project-new"), async () => {
  const name = await ask({
    title: say("projectName"),
    note: say("projectNameNote"),
    yes: say("create"),
    answer: "",
  });
  if (name) location.hash = link("form", "", (await send("POST", "projects", { name })).name);
});
onPress($("project-example"), async () => {
  location.hash = link(
    "results",
    "",
    (await send("POST", "projects", { name: say("exampleName"), example: true })).name,
  );
});
