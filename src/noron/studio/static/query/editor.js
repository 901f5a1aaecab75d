// A text area with unseen letters, over a copy of its text that has the colours, the line numbers and the error.

import { fill, h } from "../shell/dom.js";
import { t } from "../shell/words.js";
import { tokenLines } from "./syntax.js";

export function editor(text, { onchange, onselect, onrun }) {
  const copy = h(".query-copy", { "aria-hidden": true });
  const area = h("textarea", { value: text, spellcheck: "false", autocapitalize: "off", "aria-label": t("query.script") });
  const hasSelection = () => area.value.slice(area.selectionStart, area.selectionEnd).trim() !== "";
  const hideMessage = () => copy.querySelector(".query-message")?.remove();

  function paint(error) {
    area.ariaInvalid = error ? "true" : null;
    fill(copy, tokenLines(area.value).map((tokens, at) => line(tokens, error?.line === at + 1 && error)));
  }

  area.addEventListener("input", () => (paint(), onchange(area.value)));
  area.addEventListener("pointerdown", hideMessage);
  area.addEventListener("selectionchange", () => onselect(hasSelection()));
  area.addEventListener("keydown", (event) => {
    if (event.key === "Escape") hideMessage();
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    onrun();
  });

  /** Type over a range, in the one way that the browser's Undo knows of. */
  function type(words, start, end = start) {
    area.focus();
    area.setSelectionRange(start, end);
    document.execCommand("insertText", false, words);
  }

  paint();
  return {
    element: h(".query-editor", h("div", copy, area)),
    insert: (words) => type(words, area.selectionEnd),

    /** Show another script. Undo does not lead back to the last, which would write it over this one. */
    show(script) {
      area.value = script;
      area.setSelectionRange(0, 0);
      area.focus();
      onselect(false);
      paint();
    },

    /** Add a statement at the end and select it, so that it alone is run next. */
    append(statement) {
      const end = area.value.trimEnd().length;
      type((end ? "\n\n" : "") + statement, end, area.value.length);
      area.setSelectionRange(area.value.length - statement.length, area.value.length);
    },

    /** The selection or else everything. What is before it becomes blank, so that lines and columns stay true. */
    script() {
      if (!hasSelection()) return area.value;
      return area.value.slice(0, area.selectionStart).replace(/[^\n]/gu, " ") + area.value.slice(area.selectionStart, area.selectionEnd);
    },

    mark(error) {
      paint(error);
      copy.querySelector(".query-message")?.scrollIntoView({ block: "nearest" });
    },
  };
}

function line(tokens, error) {
  let column = 1;
  const spans = tokens.map(({ text, kind }) => {
    const start = column;
    column += [...text].length;
    const isWrong = error && start <= error.column && error.column < column;
    return isWrong || kind ? h(isWrong ? "mark" : "span", { class: kind }, text) : text;
  });
  const pastTheEnd = error && error.column >= column && h("mark", "\u00a0");
  return h(".query-line", { class: error && "wrong" }, spans, pastTheEnd, error && h(".query-message", error.reason));
}
