// A table of any length, which the server sorts and hands over a page at a time.

import { latest } from "./api.js";
import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { failed, loading } from "./states.js";
import { cellNumber, columnName, t } from "./words.js";

/**
 * `load({ offset, limit, sort, descending })` gives what the server's `page_of` does. `cell(value, column, row)` and
 * `header(column)` may give something to show in place of the usual text; `onsort` hears of a new order.
 * A column that is `fixed` cannot be sorted by.
 */
export function dataTable({ label, load, limit = 15, sort = null, descending = false, cell, header, onsort }) {
  const paging = { offset: 0, limit, sort, descending };
  const [head, body, range] = [h("tr"), h("tbody"), h("span.muted.small.numeric", { role: "status" })];
  const turner = (words, picture, pages) =>
    button(words, { icon: picture, kind: "quiet small icon-only", onclick: () => void show({ offset: paging.offset + pages * limit }) });
  const [previous, next] = [turner(t("shell.previous"), "left", -1), turner(t("shell.next"), "right", 1)];
  const pager = h(".row", previous, next);
  const parts = [
    h(".scroller", { tabindex: 0, role: "region", "aria-label": label }, h("table.table", h("thead", head), body)),
    h(".row.spread", range, pager),
  ];
  const element = h(".data-table.stack.tight", loading());
  const fetchPage = latest(load);
  let total = 0;

  async function show(changes) {
    if (changes.offset < 0 || changes.offset >= Math.max(total, 1)) return;
    try {
      draw(await fetchPage({ ...Object.assign(paging, changes) }));
    } catch (error) {
      fill(element, failed(error, () => show({})));
    }
  }

  function draw({ columns, rows, total: count }) {
    total = count;
    if (!head.children.length) fill(head, columns.map(headerCell));
    columns.forEach(({ name }, at) => {
      head.children[at].ariaSort = name !== paging.sort ? null : paging.descending ? "descending" : "ascending";
    });
    const texts = columns.map((_, at) => columnTexts(rows.map((row) => row[at])));
    fill(body, rows.map((row, line) => h("tr", columns.map((column, at) => bodyCell(cell?.(row[at], column, row) ?? texts[at][line], column)))));
    const last = paging.offset + rows.length;
    pager.hidden = total <= limit;
    range.textContent = pager.hidden ? t("shell.rows", { count: total }) : t("shell.range", { first: paging.offset + 1, last, total });
    previous.ariaDisabled = paging.offset === 0 ? "true" : null;
    next.ariaDisabled = last >= total ? "true" : null;
    if (!element.contains(head)) fill(element, parts);
  }

  function headerCell(column) {
    function onclick() {
      const order = { sort: column.name, descending: paging.sort === column.name && !paging.descending };
      show({ ...order, offset: 0 });
      onsort?.(order);
    }
    const words = header?.(column) ?? columnName(column.name);
    const sorter = column.fixed ? words : h("button", { type: "button", onclick }, words, icon("up"));
    return h("th", { scope: "col", class: column.numeric && "numeric" }, sorter);
  }

  function bodyCell(content, column) {
    return h("td", { class: column.numeric && "numeric", title: typeof content === "string" && content.length > 40 && content }, content);
  }

  show({});
  return element;
}

/** Numbers get as many decimals as the longest needs, so that their marks line up. */
export function columnTexts(values) {
  const decimals = Math.max(0, ...values.filter(Number.isFinite).map(decimalsNeeded));
  return values.map((value) => cellText(value, decimals));
}

export const cellText = (value, decimals) => (typeof value === "number" ? cellNumber(value, decimals) : String(value ?? ""));

const decimalsNeeded = (value) => value.toFixed(4).replace(/0+$/, "").split(".")[1]?.length ?? 0;
