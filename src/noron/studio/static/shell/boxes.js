// The boxes that views are made of.

import { h } from "./dom.js";

function titled(tag, { title, text, actions }) {
  return h(".heading", h("div", h(tag, title), text && h("p", text)), actions && h(".row", actions));
}

/** A view's `title`, with a line of `text` under it and `actions` at its right. */
export const heading = (words) => titled("h1", words);

/** `card({ title, text, actions }, ...children)`. All three may be left out. */
export const card = (words, ...children) => h("section.card", { class: words.class }, words.title && titled("h2", words), children);

export function tile(value, label, note, { accent = false } = {}) {
  return h(".tile", { class: accent && "accent" }, h("strong", value), h("span", label), note && h("small", note));
}

export const meter = (share) => h(".meter", h("div", { style: { width: `${100 * share}%` } }));

/** `tone` is accent, good, warning or danger. */
export const badge = (text, tone) => h("span.badge", { class: tone }, text);
