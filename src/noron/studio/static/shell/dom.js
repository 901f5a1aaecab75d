// Building elements. A string child is always text: nothing in the studio parses markup.

/** `h("a.button", { href, onclick }, "text", child, [more])`. The attributes may be left out; empty children are. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

/** Replace an element's children, which are given as for `h`. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

/** How far right and down each arrow key goes. */
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let ids = 0;
export const uniqueId = () => `id-${++ids}`;

const isPresent = (value) => value != null && value !== false;

function build(element, classes, rest) {
  const { class: more, style = {}, value, ...attributes } = rest[0]?.constructor === Object ? rest.shift() : {};
  const names = [...classes, more].filter(Boolean).join(" ");
  if (names) element.setAttribute("class", names);
  for (const [name, setting] of Object.entries(style)) element.style.setProperty(name, setting);
  for (const [name, setting] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), setting);
    else if (name.startsWith("aria-") && setting != null) element.setAttribute(name, setting);
    else if (isPresent(setting)) element.setAttribute(name, setting === true ? "" : setting);
  }
  fill(element, rest);
  if (value != null) element.value = value; // Last, since a select needs its options and a slider its range.
  return element;
}
