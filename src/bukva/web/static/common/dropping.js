// Files that the user drops, pastes or picks. Each is given on as a File with a `path`, folders unfolded.

import { server } from "./api.js";
import { $, element, isTextInput } from "./dom.js";
import { say } from "./language.js";

const inOrder = new Intl.Collator(undefined, { numeric: true }).compare;
const withPath = (file, path) => Object.assign(file, { path: path || file.name });

/** Of a folder's files only pictures are meant. A file given by itself is kept, to be refused by name. */
function wanted(files) {
  const isPicture = ({ name }) =>
    !name.startsWith(".") && server.suffixes.some((end) => name.toLowerCase().endsWith(end));
  const kept = files.filter((file) => !file.path.includes("/") || isPicture(file));
  if (!kept.length) throw new Error(say("noPictures"));
  return kept.sort((one, other) => inOrder(one.path, other.path));
}

async function* filesUnder(entry) {
  if (entry.isFile) {
    yield withPath(await new Promise((...ends) => entry.file(...ends)), entry.fullPath.slice(1));
  } else if (!entry.name.startsWith(".")) {
    const reader = entry.createReader();
    for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length;)
      for (const each of some) yield* filesUnder(each);
  }
}

async function unfold({ items }) {
  // A transfer is emptied once its event ends, so everything is taken from it before the first wait.
  const given = [...items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const files = [];
  for (const [entry, file] of given) {
    if (entry?.isDirectory) for await (const each of filesUnder(entry)) files.push(each);
    else if (file) files.push(withPath(file));
  }
  return wanted(files);
}

export function handleDrops(take) {
  const receive = async (event, transfer) => {
    document.body.classList.remove("dropping");
    if (
      !transfer.files.length ||
      (event.type === "paste" && event.target.matches && isTextInput(event.target))
    )
      return;
    event.preventDefault();
    await take(await unfold(transfer));
  };
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => receive(event, event.dataTransfer));
  addEventListener("paste", (event) => receive(event, event.clipboardData));
}

/** Makes the button `id` open a file chooser, which is the input "`id`-input" with these `properties`. */
export function pickWith(id, take, properties = {}) {
  const input = element("input", {
    id: `${id}-input`,
    type: "file",
    hidden: true,
    multiple: true,
    ...properties,
  });
  $(id).after(input);
  $(id).onclick = () => {
    input.accept =
      properties.accept ?? ["image/*", ...server.suffixes, ...(properties.alsoAccept ?? [])].join();
    input.click();
  };
  input.onchange = async () => {
    const files = [...input.files].map((file) => withPath(file, file.webkitRelativePath));
    input.value = ""; // so that the same file can be chosen again
    await take(wanted(files));
  };
}
