// The favours viewer's bars, as a table that can be sorted.

import { button } from "../shell/controls.js";
import { fill, h, uniqueId } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { language, number, percent, t } from "../shell/words.js";

const FIRST_ROWS = 14;
const MORE_ROWS = 50;

const sideOf = (row) => (row.lift_a >= row.lift_b ? 0 : 1);
const leaning = (row) => (sideOf(row) ? -row.score : row.score);

/** Returns `show(rows, pair)`, which keeps the order that the user chose and gives the element. */
export function favoursTable() {
  const { compare } = new Intl.Collator(language(), { numeric: true });
  const orders = [
    (one, other) => compare(one.column, other.column),
    (one, other) => compare(one.value, other.value),
    (one, other) => leaning(other) - leaning(one),
    (one, other) => leaning(one) - leaning(other),
    (one, other) => other.score - one.score,
  ];
  let [rows, pair, sorted, reversed, shown] = [[], [], 4, false, FIRST_ROWS];

  const titles = orders.map(() => h("span"));
  const head = h("tr", titles.map((title, at) => h("th", { scope: "col" }, h("button", { type: "button", onclick: () => sort(at) }, title, icon("up")))));
  const [body, count] = [h("tbody"), h("span.muted.small.numeric", { role: "status" })];
  const more = button(t("explain.more"), { kind: "small", onclick: showMore });
  const element = h(".data-table.stack.tight", h("table.table.favours", h("thead", head), body), h(".row.spread", count, more));

  function sort(at) {
    [sorted, reversed] = [at, at === sorted && !reversed];
    draw();
  }

  function showMore() {
    shown += MORE_ROWS;
    draw();
    body.children[shown - MORE_ROWS].focus({ preventScroll: true });
  }

  function draw() {
    const ordered = rows.toSorted((one, other) => orders[sorted](one, other) * (reversed ? -1 : 1));
    const rising = sorted < 2 !== reversed;
    [...head.children].forEach((cell, at) => (cell.ariaSort = at !== sorted ? null : rising ? "ascending" : "descending"));
    fill(body, ordered.slice(0, shown).map((row) => line(row, pair)));
    count.textContent = t("explain.favours.count", { shown: body.children.length, total: rows.length });
    more.hidden = shown >= rows.length;
  }

  function show(...answer) {
    [rows, pair] = answer;
    const sides = pair.map((outcome) => t("explain.favours.side", { outcome }));
    const headings = [t("explain.favours.column"), t("explain.favours.value"), ...sides, t("explain.favours.score")];
    headings.forEach((words, at) => fill(titles[at], words));
    draw();
    return element;
  }
  return { show };
}

function line(row, pair) {
  const tip = details(row, pair);
  const bar = h(".favours-bar", { role: "img", "aria-label": pair[sideOf(row)], style: { width: `${row.score}%` } });
  return h("tr", { tabindex: 0, "aria-describedby": tip.id, onkeydown: ({ key }) => (tip.hidden = key === "Escape"), onblur: () => (tip.hidden = false) },
    h("td", row.column),
    h("td", row.value),
    [0, 1].map((side) => h("td", side === sideOf(row) ? bar : tip)),
    h("td.numeric", number(row.score, 0)));
}

function details(row, pair) {
  const figures = ["a", "b"].flatMap((side, at) => [
    h("span.clip", pair[at]), h("b", percent(row[`probability_${side}`], 1)), h("b", number(row[`lift_${side}`], 2)),
  ]);
  return h(".favours-tip", { id: uniqueId(), role: "tooltip" },
    h("strong", `${row.column}: ${row.value}`),
    h("small", `${t("explain.favours.score")} ${number(row.score, 1)}`), h("small", t("explain.favours.probability")), h("small", t("explain.favours.lift")),
    figures);
}
