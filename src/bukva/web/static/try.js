// The Try view: sends the drawing, the file or the grid to the chosen recipe.

import { get, upload } from "./api.js";
import { $, element, loadImage, marked, press, tell } from "./dom.js";
import { bitmap, buildGrid } from "./grid.js";
import { say } from "./language.js";
import { drawing, PAD_FRAME, startPad } from "./pad.js";
import { showReading } from "./result.js";
import { showStages } from "./stages.js";

const FIRST_GRID = "letters-7x8";
let about, recipe;
let mode = "draw";
let [file, page, pages] = [null, 1, 1];
let turn = 0; // counts changes, so that a late answer never replaces a newer one

export function startTry(server) {
  about = server;
  const title = (name) => (name === about.recipes[0] && about.model) || say(`recipe.${name}`);
  $("recipe").append(...about.recipes.map((value) => element("option", { value }, title(value))));
  $("recipe").onchange = $("alphabet").onchange = $("layout").onchange = refresh;
  for (const button of $("modes").children) button.onclick = () => setMode(button.value);
  $("page-back").onclick = () => openFile(file, page - 1);
  $("page-on").onclick = () => openFile(file, page + 1);
  acceptFiles();
  startPad(refresh);
  setMode("draw");
}

function acceptFiles() {
  const take = (event, [first]) => {
    if (!first) return;
    event.preventDefault();
    location.hash = "try";
    openFile(first, 1);
  };
  $("dropzone").onclick = () => $("file").click();
  $("file").onchange = (event) => {
    take(event, event.target.files);
    event.target.value = ""; // so that the same file can be chosen again
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => take(event, event.dataTransfer.files));
  addEventListener("paste", (event) => $("try-view").hidden || take(event, event.clipboardData.files));
}

function openFile(chosen, number) {
  [file, page, pages] = [chosen, number, chosen === file ? pages : 1];
  showPager();
  setMode("file");
}

function showPager() {
  $("pager").hidden = pages < 2;
  $("page-number").textContent = say("pageOf", page, pages);
  [$("page-back").disabled, $("page-on").disabled] = [page === 1, page === pages];
}

function setMode(name) {
  if (name === "grid" && !recipe?.grid) $("recipe").value = FIRST_GRID;
  showMode(name);
  refresh();
}

function showMode(name) {
  mode = $("try-view").dataset.mode = name;
  press("modes", name);
  for (const { value } of $("modes").children) $(`${value}-panel`).hidden = value !== name;
  $("layout-choice").hidden = name !== "file";
}

function useRecipe(name, described) {
  recipe = { name, ...described };
  $("recipe-note").textContent = say(name === about.recipes[0] && about.model ? "note.own" : `note.${name}`);
  $("alphabet").disabled = ![/^[0-9]$/, /^[А-Я]$/].every((kind) =>
    recipe.labels.some((label) => kind.test(label)),
  );
  if ($("alphabet").disabled) $("alphabet").value = "";
  if (recipe.grid) buildGrid(recipe, refresh);
  else if (mode === "grid") showMode("draw");
}

async function refresh() {
  const mine = ++turn;
  // Gives what `promise` does, unless something has changed meanwhile: then this refresh ends there.
  const fresh = (promise) => promise.finally(() => mine === turn || new Promise(() => {}));
  try {
    const name = $("recipe").value;
    tell("try-message");
    if (name !== recipe?.name) {
      if (recipe) tell("verdict", say("training"), "busy");
      useRecipe(name, await fresh(get(`recipes/${name}`)));
    }
    const options = { recipe: name, alphabet: $("alphabet").value };
    const character = await (mode === "file" ? readFile : readCharacter)(options, fresh);
    showStages(character ? await fresh(upload("explain", { ...options, ...character })) : []);
  } catch (error) {
    showReading(null);
    showStages([]);
    $("document").hidden = true;
    tell("try-message", error.message, "bad");
  }
}

// These two show the reading, and return the source if it is one character, whose stages can be shown.

async function readCharacter(options, fresh) {
  const source = mode === "grid" ? { bitmap: bitmap() } : { file: drawing() };
  const given = source.bitmap || source.file;
  const [reading] = given ? await fresh(upload("read", { ...options, ...source, layout: "glyph" })) : [];
  $("pad-boxes").replaceChildren(...showReading(reading, mode === "draw" && PAD_FRAME));
  return given && source;
}

async function readFile(options, fresh) {
  if (!file) return void showReading(null);
  if (file.size > about.max_upload_bytes)
    throw new Error(say("tooLarge", file.name, about.max_upload_bytes >> 20));
  tell("verdict", say("working"), "busy");
  const fields = { ...options, file, layout: $("layout").value };
  const { reading, size, picture, pages: count } = await fresh(upload(`preview/${page}`, fields));
  const image = await fresh(loadImage(picture, file.name));
  const shown = marked(image, showReading(reading, [0, 0, ...size]));
  shown.style.maxWidth = `min(${Math.max(size[0], 240)}px, ${(75 * size[0]) / size[1]}vh)`;
  $("document").replaceChildren(shown, element("p", { className: "muted" }, file.name));
  $("document").hidden = false;
  pages = count;
  showPager();
  return pages === 1 && reading.characters.length === 1 && { file };
}
