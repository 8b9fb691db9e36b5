// A reading: its text, its boxes, and the confidence and alternatives of the chosen character.

import { $, element, outline, share, tell } from "../common/dom.js";
import { percent, say, sayTwin } from "../common/language.js";

const doubt = (character) => (character.doubtful ? "weak" : "");

/** Shows `reading`, or the invitation if it is null. Returns its outlines for a picture of this `frame`. */
export function showReading(reading, frame) {
  const characters = reading?.characters.filter((character) => character.text.trim()) ?? [];
  const found = characters.length > 0;
  tell("no-reading", found ? "" : say(reading ? "nothingFound" : "nothingYet"));
  const hasTables = reading?.tables?.length > 0;
  tell("verdict", ...(found || reading?.doubtful ? verdict(reading, characters) : []));
  $("character").hidden = !found || hasTables;
  const aroundTables = reading?.text.replace(/^.*\t.*$/gm, "").trim();
  $("text").hidden = hasTables ? !aroundTables : characters.length < 2;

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
  $("text").replaceChildren(...(hasTables ? [aroundTables] : withSpacing(reading?.text ?? "", spans)));
  if (found) choose(Math.max(0, characters.findIndex(doubt)));
  return boxes;
}

/** A percentage says nothing of a whole page, whose few doubts it would drown, so those are counted. */
function verdict({ doubtful, confidence, tables = [] }, characters) {
  const tone = doubtful ? "warn" : "good";
  if (characters.length === 1) return [say(doubtful ? "doubtful" : "sure", percent(confidence)), tone];
  const cells = tables.flatMap(({ rows }) => rows.flat()).filter((cell) => cell.rows);
  const parts = cells.length ? cells : characters;
  const doubts = parts.filter(doubt).length;
  if (doubts) return [say(cells.length ? "doubtfulCells" : "doubtfulCount", doubts, parts.length), "warn"];
  return doubtful && !cells.length ? [say("doubtfulWhole"), tone] : [say("allSure"), "good"];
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
