// The address's #fragment: "#try", "#review/12" in the batch of --batch, or "#project/NAME/review/12".

export const here = { project: "", view: "", place: "" };

export function parseAddress(hash) {
  const parts = hash.slice(1).split("/");
  const project = parts[0] === "project" ? decodeURIComponent(parts.splice(0, 2)[1] ?? "") : "";
  const [view = "", ...place] = parts;
  return { project: ["try", "projects"].includes(view) ? "" : project, view, place: place.join("/") };
}

/** The address of a view, by default of the open project. */
export function link(view, place = "", project = here.project) {
  const parts = [project && `project/${encodeURIComponent(project)}`, view, place];
  return `#${parts.filter(Boolean).join("/")}`;
}

/** Records where the user is, so that a reload comes back there. */
export function moveTo(address) {
  Object.assign(here, address);
  history.replaceState(null, "", link(here.view, here.place));
}

/** The API's path of a project, or of something in it. With no project it is the batch of --batch. */
export function within(path = "", project = here.project) {
  return [project && `projects/${encodeURIComponent(project)}`, path].filter(Boolean).join("/");
}
