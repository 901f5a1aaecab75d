// A model keeps its verdict, cautions, reasons and notes as English sentences. The catalogue knows them, and so can reword them.

import { h } from "../shell/dom.js";
import { english, language, t } from "../shell/words.js";

const patterns = english("tables.said.").map(([name, words]) => {
  const pattern = words.replace(/[.()?]/g, "\\$&").replace(/\{(\w+)\}/g, "(?<$1>.+)");
  return { name, pattern: new RegExp(`^${pattern}$`, "s") };
});

/** Which of a `group` of the catalogue's phrases a text is, and the values in its gaps. */
export function recognised(group, text) {
  const found = patterns.find(({ name, pattern }) => name.startsWith(group) && pattern.test(text));
  return found && { name: found.name, values: found.pattern.exec(text).groups };
}

/** A text that the catalogue does not know stays as it is. */
export function reworded(group, text) {
  const found = language() !== "en" && recognised(group, text);
  return found ? t(`tables.said.${found.name}`, found.values) : text;
}

export const noteList = (notes) => notes.length > 0 && h("ul.tables-notes.muted.small", notes.map((note) => h("li", reworded("note", note))));

export const sentences = (text) => text.split(/(?<=\.) /);
export const rewordedEach = (group, text) => sentences(text).map((sentence) => reworded(group, sentence)).join(" ");
