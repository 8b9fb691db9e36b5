// Building the page. Strings always become text nodes, so no file name or value is ever markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const { style, dataset, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.style, style);
  Object.assign(made.dataset, dataset);
  made.append(...children);
  return made;
}

/** Replaces the children that differ. The others stay, and so do the focus and a click that is under way. */
export function refill(id, nodes) {
  const old = [...$(id).children];
  for (const [index, node] of nodes.entries())
    if (!old[index]) $(id).append(node);
    else if (!node.isEqualNode(old[index])) old[index].replaceWith(node);
  for (const node of old.slice(nodes.length)) node.remove();
}

/** Show `text` in a message or badge, coloured "good", "warn", "bad" or "busy". Empty text hides it. */
export function tell(id, text = "", tone = "") {
  $(id).textContent = text;
  $(id).dataset.tone = tone;
}

export const complain = (error) => tell("page-message", error.message, "bad");

/** A button that takes no second press while its `action` runs. */
export function button(text, action, className = "") {
  return onPress(element("button", { className, type: "button" }, text), action);
}

export function onPress(control, action) {
  control.onclick = async () => {
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    tell("page-message");
    try {
      await action();
    } catch (error) {
      complain(error);
    }
    control.ariaBusy = null;
  };
  return control;
}

/** Mark the button with this value as the pressed one of its group. */
export function press(group, value) {
  for (const button of $(group).children) button.ariaPressed = button.value === value;
}

export const share = (fraction) => `${100 * fraction}%`;

/** An outline of `box` within `frame`; both are [x, y, width, height]. */
export function outline([x, y, width, height], [left, top, across, down], className = "") {
  const style = {
    left: share((x - left) / across),
    top: share((y - top) / down),
    width: share(width / across),
    height: share(height / down),
  };
  return element("i", { className, style });
}

/** A picture with outlines over it. */
export function marked(image, outlines) {
  return element("div", { className: "marked" }, image, element("div", { className: "boxes" }, ...outlines));
}

/** The picture at `src`, ready to paint. */
export async function loadImage(src, alt) {
  const image = element("img", { src, alt });
  await image.decode();
  return image;
}

export function saveFile(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // long enough for a "Save as" window
}

/** Calls `action` once the calls have paused for this many milliseconds. */
export function afterPause(milliseconds, action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

/** "Ctrl+Shift+KeyZ", "Enter" and the like. With Ctrl a key goes by its place, as Russian has Я for Z. */
export function keyName(event) {
  const control = event.ctrlKey || event.metaKey;
  const key = control && event.code.startsWith("Key") ? event.code : event.key;
  return [control && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift", key].filter(Boolean).join("+");
}

export const isTextInput = (node) =>
  node.matches("textarea, select, input:not([type=radio], [type=checkbox])");
