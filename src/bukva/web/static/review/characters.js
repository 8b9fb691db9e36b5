// The sheet of doubtful characters that were read as the same one, among which the eye finds the strangers.

import { within } from "../common/address.js";
import { get, query, send } from "../common/api.js";
import { $, element, onPress, tell } from "../common/dom.js";
import { percent, say } from "../common/language.js";
import { isReading, job, refreshJob } from "../projects/frame.js";
import { meant } from "./layout.js";

const AT_ONCE = 48;
let kinds = {}; // how many there are of each character
let [text, offset, tiles] = ["", 0, []];
let [last, lastText] = [[], ""]; // what the last sheet changed, and its character

export const charactersView = {
  needsBatch: true,
  enter() {
    tell("sheet-message");
    last = [];
    return show("", 0);
  },
  follow: () => tiles.length || show("", 0),
};

/** Shows the characters `wanted` from `from` on. When they are used up it goes on to the next character. */
async function show(wanted, from) {
  const order = Object.keys(kinds);
  kinds = Object.fromEntries(
    (await get(within("batch/characters"))).map(({ text, count }) => [`=${text}`, count]),
  );
  const candidates = [...order.slice(order.indexOf(`=${wanted}`) + 1), ...Object.keys(kinds)];
  [text, offset] =
    kinds[`=${wanted}`] > from ? [wanted, from] : [candidates.find((kind) => kinds[kind])?.slice(1) ?? "", 0];
  const characters = text
    ? await get(within(`batch/characters/sheet?${query({ text, offset, limit: AT_ONCE })}`))
    : [];
  tiles = characters.map(tile);
  await Promise.allSettled(tiles.map(({ image }) => image.decode())); // nothing unseen may be accepted
  const kindButton = ([kind, count]) =>
    element(
      "button",
      { ariaPressed: kind === `=${text}`, onclick: () => show(kind.slice(1), 0) },
      element("b", {}, kind.slice(1)),
      element("small", {}, count),
    );
  $("character-kinds").replaceChildren(...Object.entries(kinds).map(kindButton));
  $("sheet").replaceChildren(...tiles.map(({ node }) => node));
  $("sheet-title").textContent = say("sheetTitle", text);
  $("sheet-work").hidden = $("character-kinds").hidden = !tiles.length;
  $("sheet-undo").hidden = !last.length;
  tell(
    "sheet-empty",
    tiles.length
      ? ""
      : say(isReading() ? "stillReading" : job.counts.pending ? "onlyFieldsLeft" : "noCharacters"),
  );
  nameAccept();
}

/** A character's picture, with what it is taken for beneath. Nothing beneath leaves it for review by field. */
function tile(character) {
  const { field, index, confidence, script } = character;
  const image = element("img", {
    src: `/api/${within(`batch/fields/${field}/characters/${index}`)}`,
    alt: text,
    title: percent(confidence),
  });
  const input = element("input", {
    value: text,
    placeholder: "?",
    ariaLabel: say("rightCharacter"),
    autocapitalize: "characters",
  });
  const node = element("div", { className: "tile" }, image, input);
  const set = (value) => {
    input.value = [...value.trim().toUpperCase()].at(-1) ?? "";
    node.classList.toggle("stranger", input.value !== text);
    input.select();
    nameAccept();
  };
  image.onclick = (event) => {
    if (event.pointerType !== "touch") input.focus();
    set(input.value === text ? "" : text);
  };
  input.onfocus = () => input.select();
  input.oninput = (event) => set(event.data ?? input.value);
  input.onkeydown = (event) => {
    const beside = { ArrowRight: node.nextSibling, ArrowLeft: node.previousSibling }[event.key];
    if (event.key === "Enter" && !event.repeat) $("sheet-accept").click();
    else if (beside) beside.lastChild.focus();
    else if (event.key.length === 1 && !event.ctrlKey && !event.metaKey) set(meant(event, script));
    else return;
    event.preventDefault();
  };
  return { character, node, image, input };
}

const decided = () => tiles.filter(({ input, image }) => input.value && image.naturalWidth);

function nameAccept() {
  Object.assign($("sheet-accept"), {
    textContent: say("sheetAccept", decided().length),
    disabled: !decided().length,
  });
}

onPress($("sheet-accept"), async () => {
  const verdicts = decided().map(({ character: { field, revision, index }, input }) => ({
    field,
    revision,
    index,
    text: input.value,
  }));
  const { settled, changes, refusal } = await send("POST", within("batch/characters"), verdicts);
  [last, lastText] = [changes, text];
  tell(
    "sheet-message",
    [say("sheetSaved", settled), refusal].filter(Boolean).join(" "),
    refusal ? "warn" : "good",
  );
  $("sheet-accept").blur(); // a second Enter must not accept the next sheet unseen
  await refreshJob();
  await show(text, offset + tiles.length - settled);
});
onPress($("sheet-skip"), () => show(text, offset + tiles.length));
onPress($("sheet-undo"), async () => {
  const { refusal } = await send("POST", within("batch/characters/undo"), last);
  last = [];
  tell("sheet-message", refusal || say("sheetUndone"), refusal ? "warn" : "good");
  await refreshJob();
  await show(lastText, 0);
});
