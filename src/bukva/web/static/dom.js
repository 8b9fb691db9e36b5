// Building the page. Strings always become text nodes, so no file name or value is ever markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const made = Object.assign(document.createElement(tag), rest);
  Object.assign(made.style, style);
  made.append(...children);
  return made;
}

/** Show `text` in a message or badge, coloured "good", "warn", "bad" or "busy". Empty text hides it. */
export function tell(id, text = "", tone = "") {
  $(id).textContent = text;
  $(id).dataset.tone = tone;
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
