// A field as the reviewer sees it: its picture, the reading under it, the rule it broke, and its page.

import { offer, valueText } from "./answer.js";
import { $, element, loadImage, marked, outline, share, tell } from "./dom.js";
import { percent, say, sayCause, sayTwin } from "./language.js";
import { formName } from "./lists.js";

const ZOOM = 1.3; // at most, screen pixels to one of the page
const LEAST_CELL = 28; // pixels; a field that would be smaller scrolls sideways

const pageImage = (form, page) => loadImage(`/api/batch/forms/${form.id}/pages/${page}`, formName(form));

/** The picture of a field or of a failed page, or null if the batch holds none. */
export async function loadPicture(form, field) {
  if (!field) return pageImage(form, 1).catch(() => null);
  if (!field.box) return null;
  return loadImage(`/api/batch/fields/${field.id}/image`, field.name).catch(() => {
    throw new Error(say("offline"));
  });
}

export function showField(form, field, image, draft) {
  $("form-name").textContent = formName(form);
  $("field-label").textContent = field ? field.label || field.name : say("failedPage");
  const picture = image && (field ? withReading(field, image) : image);
  $("field-picture").replaceChildren(picture ?? element("p", { className: "placeholder" }, say("noPicture")));
  $("field-picture").scrollLeft =
    (picture?.querySelector(".weak")?.offsetLeft ?? 0) - $("work").clientWidth / 2;
  if (!field) return tell("reason", sayCause(form.reason), "bad");
  const { value, confidence, reason } = field.reading;
  if (field.reviewed) tell("reason", say(field.value === value ? "accepted" : "corrected"), "good");
  else tell("reason", sayCause(reason), "warn");
  const original = say("original", valueText(field, value), percent(confidence));
  $("original").textContent = field.reviewed && reason ? `${original} · ${sayCause(reason)}` : original;
  offer(field, draft);
}

/** The field's picture, with each character read standing under its ink. */
function withReading({ box, reading, type }, image) {
  const frame = [box[0], box[1], image.naturalWidth, image.naturalHeight];
  const [, , width, height] = frame;
  const cells = width / reading.cells[0][2]; // how many would fit across the picture
  const characters = reading.characters.filter((each) => each.text.trim());
  const letters = characters.map((each) =>
    element(
      "span",
      {
        title: percent(each.confidence),
        style: { left: share((each.box[0] + each.box[2] / 2 - box[0]) / width) },
      },
      element(each.doubtful ? "mark" : "b", {}, each.text),
      element("small", {}, each.doubtful ? hint(each, type) : ""),
    ),
  );
  const outlines = characters.filter((each) => each.doubtful).map((each) => outline(each.box, frame, "weak"));
  const style = {
    minWidth: `${LEAST_CELL * cells}px`,
    maxWidth: `min(${ZOOM * width}px, ${(45 * width) / height}vh)`,
  };
  return element(
    "div",
    { className: "strip", style },
    marked(image, outlines),
    element("div", { className: "letters", style: { fontSize: `min(${70 / cells}cqw, 28px)` } }, ...letters),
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
  const here = field?.box
    ? [outline(field.box, [0, 0, image.naturalWidth, image.naturalHeight], "chosen")]
    : [];
  $("page-picture").replaceChildren(marked(image, here));
  $("whole-page").showModal();
  here[0]?.scrollIntoView({ block: "center" });
}
