// The inputs that the favours viewer holds fixed.

import { button, field, select } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { t } from "../shell/words.js";

/** `conditions` are [column, values] pairs. `fixed` maps a column's place to its value's, and is changed in place. */
export function fixedInputs(conditions, fixed, onchange) {
  const element = h(".favours-fixed");

  function draw(focused) {
    const free = conditions.map(([name], column) => [column, name]).filter(([column]) => !fixed.has(column));
    // The column is added by a button, since arrow keys change a closed list at every press.
    const columns = select(free, null, null, { disabled: !free.length });
    const add = () => change(() => fixed.set(Number(columns.value), 0), fixed.size);
    const adder = h(".favours-input", field(t("explain.favours.fix"), columns),
      button(t("explain.favours.add"), { icon: "plus", onclick: add, disabled: !free.length }));
    fill(element, [...fixed].map(condition), adder);
    element.querySelectorAll("select")[focused]?.focus();
  }

  function condition([column, value]) {
    const [name, values] = conditions[column];
    const chooser = select(values.map((label, place) => [place, label]), value, (place) => (fixed.set(column, place), onchange()));
    const onclick = () => change(() => fixed.delete(column), fixed.size - 1);
    return h(".favours-input.held", field(name, chooser),
      button(t("explain.favours.remove", { column: name }), { icon: "close", kind: "quiet icon-only", onclick }));
  }

  function change(make, focused) {
    make();
    draw(focused);
    onchange();
  }

  draw();
  return element;
}
