// The cells of mark sheets, each doubtful one beside its picture. What is typed outlasts a reload.

import { h } from "../shell/dom.js";
import { t } from "../shell/words.js";

const LONGEST = 200; // Characters in a cell.

const typed = JSON.parse(sessionStorage.marks ?? "{}"); // By each cell's key, which begins with its file's id.
const keep = () => (sessionStorage.marks = JSON.stringify(typed));

export const typedIn = (files) => Object.fromEntries(Object.entries(typed).filter(([key]) => files.some(({ id }) => key.startsWith(id))));

export function forgetTyped(file) {
  for (const key of Object.keys(typedIn([file]))) delete typed[key];
  keep();
}

/** Returns the `element`, the `count` of cells left, and `start()`. Enter in the last unsure cell calls `ondone`. */
export function marksGrid(sheets, { ondone }) {
  const count = h("span", { "aria-live": "polite" });
  const inputs = []; // Down each column, as marks are entered.
  const isOpen = (input) => input.classList.contains("unsure");
  const recount = () => {
    const left = inputs.filter(isOpen).length;
    count.textContent = left ? t("digits.marks.left", { count: left }) : t("digits.marks.checked");
  };

  function visit(input) {
    input?.focus({ preventScroll: true });
    input?.select();
    input?.parentElement.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  function cellOf({ key, text, sure, png }, row, column) {
    if (!key) return h("span.muted.small", text);
    const label = row ? t("digits.marks.cell", { row, column: column + 1 }) : t("digits.marks.heading", { column: column + 1 });
    const input = h("input", { type: "text", maxlength: LONGEST, spellcheck: "false", autocomplete: "off", "aria-label": label, onkeydown });

    function show() {
      input.className = key in typed ? "typed" : sure ? "" : "unsure";
      input.ariaInvalid = isOpen(input) ? "true" : null;
      input.style.width = `${Math.max(input.value.length, 3) + 3}ch`;
    }
    function settle(value) {
      if (value == null) delete typed[key];
      else typed[key] = value;
      keep();
      show();
      recount();
    }
    function onkeydown(event) {
      if (event.isComposing) return; // Enter then ends a Vietnamese letter.
      const at = inputs.indexOf(input);
      if (event.key === "Enter") {
        if (isOpen(input)) settle(input.value);
        const next = [...inputs.slice(at), ...inputs.slice(0, at)].find(isOpen);
        next ? visit(next) : ondone();
      } else if (event.key === "Escape") {
        input.value = text;
        settle(null);
        input.select();
      } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
        visit(inputs[at + (event.key === "ArrowDown" ? 1 : -1)]);
      } else return;
      event.preventDefault();
    }

    input.value = typed[key] ?? text;
    input.oninput = () => settle(input.value);
    inputs.push(input);
    show();
    return h(".digits-cell", png && h("img", { src: `data:image/png;base64,${png}`, alt: "" }), input);
  }

  function tableOf(rows) {
    const columns = rows[0].map((_, column) => rows.map((cells, row) => cellOf(cells[column], row, column)));
    const [head, ...body] = rows.map((_, row) => h("tr", columns.map((cells) => h(row ? "td" : "th", cells[row]))));
    return h(".scroller", h("table.table", h("thead", head), h("tbody", body)));
  }

  const element = h(".stack", sheets.map(tableOf));
  recount();
  return { element, count, start: () => visit(inputs.find(isOpen)) };
}
