// A reading: its text, its boxes, and the confidence and alternatives of the chosen character.

import { $, element, outline, share, tell } from "./dom.js";
import { percent, say, sayTwin } from "./language.js";

const doubt = (character) => (character.doubtful ? "weak" : "");

/** Shows `reading`, or the invitation if it is null. Returns its outlines for a picture of this `frame`. */
export function showReading(reading, frame) {
  const characters = reading?.characters.filter((character) => character.text.trim()) ?? [];
  const found = characters.length > 0;
  tell("no-reading", found ? "" : say(reading ? "nothingFound" : "nothingYet"));
  if (found || reading?.doubtful) {
    const [word, tone] = reading.doubtful ? ["doubtful", "warn"] : ["sure", "good"];
    tell("verdict", say(word, percent(reading.confidence)), tone);
  } else tell("verdict");
  $("character").hidden = !found;
  $("text").hidden = characters.length < 2;

  const spans = characters.map((each) => element("span", { className: doubt(each) }, each.text));
  const boxes = frame ? characters.map((each) => outline(each.box, frame, doubt(each))) : [];
  let chosen = [];
  const choose = (index) => {
    for (const node of chosen) node?.classList.remove("chosen");
    chosen = characters.length > 1 ? [spans[index], boxes[index]] : [];
    for (const node of chosen) node?.classList.add("chosen");
    showCharacter(characters[index]);
  };
  for (const nodes of [spans, boxes])
    nodes.forEach((node, index) => (node.onpointerenter = () => choose(index)));
  $("text").replaceChildren(...withSpacing(reading?.text ?? "", spans));
  if (found) choose(Math.max(0, characters.findIndex(doubt)));
  return boxes;
}

/** The characters' spans, with the spaces and line breaks of `text` between them. */
function* withSpacing(text, spans) {
  let place = 0;
  for (const span of spans) {
    const start = text.indexOf(span.textContent, place);
    yield* [text.slice(place, start), span];
    place = start + span.textContent.length;
  }
}

function showCharacter(character) {
  Object.assign($("best"), { textContent: character.text, className: doubt(character) });
  $("candidates").replaceChildren(
    ...[character, ...character.alternatives].flatMap(({ text, confidence }) => [
      element("b", {}, text, element("small", {}, sayTwin(text))),
      element("span", { className: "track" }, element("i", { style: { width: share(confidence) } })),
      element("span", {}, percent(confidence)),
    ]),
  );
}
