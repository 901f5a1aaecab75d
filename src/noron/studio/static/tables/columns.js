// Each column's kind, which the user may correct, and why it was chosen.

import { badge } from "../shell/boxes.js";
import { button, select } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { columnName, t } from "../shell/words.js";

const KINDS = ["number", "category", "date", "identifier"];
const AT_FIRST = 40;

export function columnList({ columns, reading }, reread) {
  const said = reading.kinds ?? {};

  function row({ name, kind, reason, values, blank, unreadable }, at) {
    const choices = [...new Set([...KINDS, kind])].map((each) => [each, t(`tables.kind.${each ?? "unsettled"}`)]);
    if (Object.hasOwn(said, name)) choices.push([undefined, t("tables.kind.as-found")]);
    const correct = (chosen) => reread({ ...reading, kinds: { ...said, [name]: chosen } });
    return h("tr",
      h("th", { scope: "row" }, columnName(name)),
      h("td", select(choices, kind, correct, { name: `kind-${at}`, "aria-label": t("tables.columns.kind-of", { name: columnName(name) }) })),
      h("td.muted.tables-sentence", reason),
      h("td", h(".row",
        values && h("span", values),
        blank > 0 && badge(t("tables.columns.blank", { count: blank })),
        unreadable > 0 && badge(t("tables.columns.unreadable", { count: unreadable }), "warning"))));
  }

  const shown = Math.max(AT_FIRST, columns.findLastIndex(({ name }) => Object.hasOwn(said, name)) + 1);
  const body = h("tbody", columns.slice(0, shown).map(row));
  const more = button(t("tables.columns.all", { count: columns.length }), { kind: "small", onclick: () => (fill(body, columns.map(row)), more.remove()) });
  const head = ["name", "kind", "why", "values"].map((name) => h("th", { scope: "col" }, t(`tables.columns.head.${name}`)));
  return [h(".scroller", h("table.table.tables-columns", h("thead", h("tr", head)), body)), columns.length > shown && h(".row", more)];
}
