// A field as the reviewer sees it: its picture, the reading under it, the rule it broke, and its page.

import { within } from "../common/address.js";
import { $, element, loadImage, marked, outline, share, tell } from "../common/dom.js";
import { percent, say, sayTwin } from "../common/language.js";
import { fieldTitle, formName, valueText } from "./values.js";

const ZOOM = 1.3; // at most, screen pixels to one of the page
const LEAST_ZOOM = 0.45; // a cell is then 25 pixels wide; a field that would be smaller is cut into rows
const OVERLAP = 56; // pixels of the page, a cell's width, that one row repeats of the last
const LETTER = 34; // pixels of the page: the size of the letters read, as if they were printed on it

const pageImage = (form, page) =>
  loadImage(`/api/${within(`batch/forms/${form.id}/pages/${page}`)}`, formName(form));

/** The picture of a field or of a failed page, or null if the batch holds none. */
export async function loadPicture(form, field) {
  if (!field) return pageImage(form, 1).catch(() => null);
  if (!field.box) return null;
  return loadImage(`/api/${within(`batch/fields/${field.id}/image`)}`, field.name).catch(() => {
    throw new Error(say("offline"));
  });
}

export function showField(form, field, image) {
  $("form-name").textContent = formName(form);
  $("field-label").textContent = field ? fieldTitle(field) : say("failedPage");
  const parts = image ? (field ? inRows(field, image) : [image]) : [];
  $("field-picture").replaceChildren(
    ...parts,
    image ? "" : element("p", { className: "placeholder" }, say("noPicture")),
  );
  if (!field) return tell("reason", form.reason, "bad");
  const { value, confidence } = field.reading;
  const reason = field.reason || field.reading.reason;
  if (field.reviewed) tell("reason", say(field.value === value ? "accepted" : "corrected"), "good");
  else tell("reason", reason, field.pending ? "warn" : "");
  const original = say("original", valueText(field, value), percent(confidence));
  $("original").textContent = field.reviewed && reason ? `${original} · ${reason}` : original;
}

/** The whole field within the screen's width: in one piece if it can be, or else as rows that overlap. */
function inRows(field, image) {
  const width = image.naturalWidth;
  const room = Math.max(4 * OVERLAP, $("field-picture").clientWidth / LEAST_ZOOM);
  const count = Math.max(1, Math.ceil((width - OVERLAP) / (room - OVERLAP)));
  if (count === 1) return [withReading(field, image)];
  const part = (width - OVERLAP) / count + OVERLAP;
  return Array.from({ length: count }, (_, row) => {
    const strip = withReading(field, image.cloneNode());
    const start = field.box[0] + row * (part - OVERLAP);
    strip.lastChild.hidden = !field.reading.characters.some(({ box }) => box[0] + box[2] / 2 > start);
    const marginLeft = share((-row * (part - OVERLAP)) / part);
    Object.assign(strip.style, { width: share(width / part), maxWidth: "none", marginLeft });
    return element("div", { className: "window" }, strip);
  });
}

/** The field's picture, with each character read standing under its ink. */
function withReading({ box, reading, type }, image) {
  const [width, height] = [image.naturalWidth || box[2], image.naturalHeight || box[3]];
  const frame = [box[0], box[1], width, height];
  const characters = reading.characters.filter((each) => each.text.trim());
  const letter = (each) =>
    element(
      "span",
      {
        title: percent(each.confidence),
        style: { left: share((each.box[0] + each.box[2] / 2 - box[0]) / width) },
      },
      element(each.doubtful ? "mark" : "b", {}, each.text),
      element("small", {}, each.doubtful ? hint(each, type) : ""),
    );
  // Letters of several lines would stand on each other.
  const isOneLine = characters.every(
    (each, index) => !index || each.box[0] > characters[index - 1].box[0] - LETTER,
  );
  const outlines = characters.filter((each) => each.doubtful).map((each) => outline(each.box, frame, "weak"));
  const fontSize = `min(${(100 * LETTER) / width}cqw, 28px)`;
  return element(
    "div",
    { className: "strip", style: { maxWidth: `min(${ZOOM * width}px, ${(45 * width) / height}vh)` } },
    marked(image, outlines),
    element(
      "div",
      { className: "letters", style: { fontSize } },
      ...(isOneLine ? characters.map(letter) : []),
    ),
  );
}

/** What stands under a weak character: its runner-up, or which of two look-alikes it is. */
function hint({ text, alternatives }, type) {
  return (type === "text" && sayTwin(text)) || (alternatives.length ? `${alternatives[0].text}?` : "");
}

export async function showWholePage(form, field) {
  const image = await pageImage(form, field?.page ?? 1).catch(() => {
    throw new Error(say("noPicture"));
  });
  enlarge(image, field?.box);
}

/** Shows a loaded page over everything else, with `box` outlined. */
export function enlarge(image, box) {
  const outlines = box ? [outline(box, [0, 0, image.naturalWidth, image.naturalHeight], "chosen")] : [];
  $("page-picture").replaceChildren(marked(image, outlines));
  $("whole-page").showModal();
  outlines[0]?.scrollIntoView({ block: "center" });
}
