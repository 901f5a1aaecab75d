// Grids of cells: two-valued pictures, and weights in the palette of signs.

import { h } from "../shell/dom.js";
import { number } from "../shell/words.js";
import { tint } from "./palette.js";

const grid = (kind, columns, cells) => h(`.learn-cells.${kind}`, { style: { "--columns": columns, "--rows": cells.length / columns } }, cells);

export const bitsOf = (state) => state.map((value) => Number(value > 0)).join("");

/** `bits` is a square of 1s and 0s. The cell `marked` counts from 1. */
export function bitGrid(bits, marked) {
  const cell = (bit, index) => h("span", { class: [bit === "1" && "ink", index + 1 === marked && "marked"].filter(Boolean).join(" ") });
  return grid("bits", Math.sqrt(bits.length), [...bits].map(cell));
}

export function weightGrid(weights, columns, marked) {
  const largest = Math.max(...weights.map(Math.abs)) || 1;
  const hasRoom = Math.max(columns, weights.length / columns) <= 5;
  const cell = (weight, index) =>
    h("span", { class: index + 1 === marked && "marked", style: { background: tint(weight, (0.7 * Math.abs(weight)) / largest) } },
      hasRoom && number(weight, 2));
  return grid("weights", columns, weights.map(cell));
}
