// What the library noticed while it read a table or trained a model.

import { h } from "../shell/dom.js";

export const noteList = (notes) => notes.length > 0 && h("ul.tables-notes.muted.small", notes.map((note) => h("li", note)));
