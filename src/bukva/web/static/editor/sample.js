// The list of fields, with what each reads on a filled copy.

import { here, within } from "../common/address.js";
import { newestOnly, send, upload } from "../common/api.js";
import { $, afterPause, element, press, tell } from "../common/dom.js";
import { pickWith } from "../common/dropping.js";
import { say } from "../common/language.js";
import { valueText } from "../review/values.js";
import { bare, select, selectedEntry, state } from "./draft.js";
import { entryTitle, revealSelected, showUnder } from "./paper.js";

const PAUSE = 300; // ms without an edit before the copy is read again
const fetchSample = newestOnly((page, draft) => send("POST", within(`template/sample/${page}`), draft));
let sample = null; // {picture, fields: {name: reading}}
let underlay = "sample";

const readingsOf = (entry) =>
  (entry.outline?.fields ?? []).map(({ name }) => sample?.fields[name]).filter(Boolean);

function summary(entry) {
  const readings = readingsOf(entry);
  const filled = readings.filter(({ value }) => value !== "");
  return (filled.length ? filled : readings.slice(0, 1))
    .map(({ value }) => valueText(entry.keys, value))
    .join(" · ");
}

export function listEntries() {
  const row = (entry, index) => {
    const tone = entry.outline?.problem
      ? "bad"
      : readingsOf(entry).some(({ doubtful }) => doubtful)
        ? "warn"
        : "";
    const onclick = () => (select(index), revealSelected(), $("paper").focus({ preventScroll: true }));
    return element(
      "button",
      { onclick, ariaCurrent: index === state.selected ? "true" : null, dataset: { state: tone } },
      element("span", {}, entryTitle(entry), entry.keys.repeat ? ` × ${entry.keys.repeat}` : ""),
      element(
        "span",
        { className: sample ? "read" : "muted" },
        sample ? summary(entry) : say(`type.${entry.keys.type}`),
      ),
    );
  };
  $("entries").replaceChildren(...state.draft.entries.map(row));
  $("entries-title").textContent = say("fieldList");
  const doubt = selectedEntry() && readingsOf(selectedEntry()).find(({ doubtful }) => doubtful);
  const read = selectedEntry() && summary(selectedEntry());
  tell(
    "field-sample",
    read ? [say("onSample", read), doubt?.reason].filter(Boolean).join(" — ") : "",
    doubt ? "warn" : "good",
  );
}

export function showSample(read) {
  sample = read;
  $("underlay").hidden = !sample;
  press("underlay", underlay);
  showUnder(sample && underlay === "sample" ? sample.picture : "");
  listEntries();
}

export const readSample = afterPause(PAUSE, async () => {
  if (!state.isOpen || state.problem || !state.draft.entries.length) return;
  const { project } = here;
  $("entries").ariaBusy = "true";
  tell("sample-message");
  const read = await fetchSample(state.page, bare()).catch(
    (error) => void tell("sample-message", error.message, "warn"),
  );
  $("entries").ariaBusy = "false";
  if (project === here.project) showSample(read ?? null);
});

for (const button of $("underlay").children)
  button.onclick = () => {
    underlay = button.value;
    showSample(sample);
  };

pickWith("sample-pick", async (files) => {
  tell("sample-message", say("working"), "busy");
  await upload(within("template/sample"), { file: files }).finally(() => tell("sample-message"));
  readSample();
});
