// The Try view: sends the drawing, the files or the grid to the chosen recipe.

import { get, server, upload } from "../common/api.js";
import { $, element, press, tell } from "../common/dom.js";
import { pickWith } from "../common/dropping.js";
import { say } from "../common/language.js";
import { hideDocument, openFiles, readDocument, restoreFiles, startDocuments } from "./documents.js";
import { bitmap, buildGrid } from "./grid.js";
import { keep, kept } from "./kept.js";
import { drawing, PAD_FRAME, startPad, strokes } from "./pad.js";
import { showReading } from "./result.js";
import { showStages } from "./stages.js";

const FIRST_GRID = "letters-7x8"; // stands in, under Grid only, for a chosen recipe that has no grid
const ALPHABETS = { letters: /^[А-Я]$/, digits: /^[0-9]$/, latin: /^[A-Z]$/ };
let chosen, recipe; // the name that the user picked, and the recipe in use
let mode = "draw";
let turn = 0; // counts changes, so that a late answer never replaces a newer one
let starting;

export const tryView = {
  async enter({ place }) {
    await (starting ??= start());
    const title = (name) => (name === server.recipes[0] && server.model) || say(`recipe.${name}`);
    $("recipe").replaceChildren(...server.recipes.map((value) => element("option", { value }, title(value))));
    setMode(place === "file" ? place : mode);
  },
  async take(files) {
    await (starting ??= start());
    openFiles(files);
    mode = "file";
    if ($("try-view").hidden) location.hash = "try";
    else setMode(mode);
  },
};

async function start() {
  const before = (await kept("settings")) ?? {
    chosen: server.recipes[0],
    mode,
    strokes: [],
    alphabet: "",
    layout: "auto",
  };
  ({ chosen, mode, alphabet: $("alphabet").value, layout: $("layout").value } = before);
  strokes.push(...before.strokes);
  await restoreFiles();
  $("alphabet").onchange = $("layout").onchange = refresh;
  $("recipe").onchange = () => {
    chosen = $("recipe").value;
    refresh({ isNewRecipe: true });
  };
  for (const button of $("modes").children) button.onclick = () => setMode(button.value);
  pickWith("dropzone", tryView.take);
  startDocuments(() => refresh());
  startPad(refresh);
}

function setMode(name) {
  showMode(name);
  refresh();
}

function showMode(name) {
  mode = $("try-view").dataset.mode = name;
  press("modes", name);
  for (const { value } of $("modes").children) $(`${value}-panel`).hidden = value !== name;
  $("layout-choice").hidden = name !== "file";
  if (name !== "file") hideDocument();
}

const described = new Map(); // each recipe's description, or the request for it

function describe(name) {
  const forget = (error) => {
    described.delete(name);
    throw error;
  };
  if (name !== recipe?.name && name !== server.recipes[0]) tell("verdict", say("training"), "busy");
  if (!described.has(name))
    described.set(
      name,
      get(`recipes/${name}`).then((view) => ({ name, ...view }), forget),
    );
  return described.get(name);
}

async function useRecipe(fresh, isNewRecipe) {
  $("recipe").value = chosen;
  let wanted = await fresh(describe(chosen));
  if (mode === "grid" && !wanted.grid && isNewRecipe) showMode("draw");
  if (mode === "grid" && !wanted.grid) wanted = await fresh(describe(FIRST_GRID));
  if (wanted !== recipe && wanted.grid) buildGrid(wanted, refresh);
  recipe = wanted;
  $("recipe").value = recipe.name;
  $("recipe-note").textContent = say(
    recipe.name === server.recipes[0] && server.model ? "note.own" : `note.${recipe.name}`,
  );
  for (const option of $("alphabet").options)
    option.disabled =
      Boolean(option.value) && !recipe.labels.some((label) => ALPHABETS[option.value].test(label));
  if ($("alphabet").selectedOptions[0].disabled) $("alphabet").value = "";
}

async function refresh({ isNewRecipe } = {}) {
  const mine = ++turn;
  // Gives what `promise` does, unless something has changed meanwhile: then this refresh ends there.
  const fresh = (promise) => promise.finally(() => mine === turn || new Promise(() => {}));
  try {
    tell("try-message");
    await useRecipe(fresh, isNewRecipe);
    const options = { recipe: recipe.name, alphabet: $("alphabet").value };
    keep("settings", { chosen, mode, strokes, alphabet: options.alphabet, layout: $("layout").value });
    const [reading, character] = await (mode === "file"
      ? readDocument({ ...options, layout: $("layout").value }, fresh)
      : readCharacter(options, fresh));
    showStages(character ? await fresh(upload("explain", { ...options, ...character })) : [], reading);
  } catch (error) {
    showReading(null);
    showStages([]);
    hideDocument();
    tell("no-reading");
    tell("try-message", error.message, "bad");
  }
}

/** Shows the reading of the drawing or the grid. Gives it, and its source to be explained. */
async function readCharacter(options, fresh) {
  const source = mode === "grid" ? { bitmap: bitmap() } : { file: drawing() };
  const given = source.bitmap || source.file;
  const [reading] = given ? await fresh(upload("read", { ...options, ...source, layout: "glyph" })) : [];
  $("pad-boxes").replaceChildren(...showReading(reading, mode === "draw" && PAD_FRAME));
  return [reading, given && source];
}
