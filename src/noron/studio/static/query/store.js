// What a script can name: sources, models and structures. Each offers a statement to start from.

import { get, uploadTable } from "../shell/api.js";
import { badge, card } from "../shell/boxes.js";
import { button, disclosure, dropZone } from "../shell/controls.js";
import { h } from "../shell/dom.js";
import { awaiting } from "../shell/states.js";
import { t } from "../shell/words.js";
import { bracketed, openQuery } from "./syntax.js";

export function storeCards({ sources, models, structures }, editor, refresh) {
  const write = (label, statement) => button(label, { kind: "small", onclick: () => editor.append(statement) });

  function model({ name, columns, file }) {
    const target = columns.find(({ usage }) => usage !== "INPUT");
    return entry(name, !file && badge(t("query.untrained"), "warning"),
      list(columns.map((column) => [column.name, column.usage === "INPUT" ? "" : column.usage])),
      h(".row",
        file && target && write(t("query.ask"), `SELECT FLATTENED PredictHistogram(${bracketed(target.name)}) FROM ${bracketed(name)};`),
        write(t("query.drop"), `DROP MINING MODEL ${bracketed(name)};`)));
  }

  function structure({ name, columns, cases_file: file }) {
    return entry(name, !file && badge(t("query.no-cases")),
      list(columns.map((column) => [column.name, `${column.type} ${column.content}`])),
      h(".row",
        file && write(t("query.cases"), `SELECT * FROM ${bracketed(name)}.CASES;`),
        write(t("query.drop"), `DROP MINING STRUCTURE ${bracketed(name)};`)));
  }

  const onfile = (file) => uploadTable(file).then(refresh);
  const none = (text) => h("p.muted.small", text);
  return [
    card({ title: t("query.sources") }, h(".stack.tight", sources.map((one) => source(one, editor))),
      dropZone({ title: t("query.add"), compact: true, onfile })),
    card({ title: t("query.models") }, h(".stack.tight", models.length ? models.map(model) : none(t("query.no-models"))),
      structures.length > 0 && [h("h2", t("query.structures")), h(".stack.tight", structures.map(structure))]),
  ];
}

/** It is read only when opened, since that may take a while. */
function source({ name, is_sample: isSample }, editor) {
  const insert = (label, table) => button(label, { kind: "small", onclick: () => editor.insert(openQuery(name, table)) });
  async function contents() {
    const { tables, columns } = await get("query/source", { name });
    if (tables) return list(tables.map(([table, inSql]) => [table, insert(t("query.insert"), inSql)]));
    return [list(columns.map((column) => [column])), h(".row", insert(t("query.insert-source"), bracketed(name)))];
  }
  const element = entry(name, isSample && badge(t("query.sample")));
  element.addEventListener("toggle", () => element.lastChild.append(awaiting(contents)), { once: true });
  return element;
}

const entry = (name, mark, ...children) => disclosure([h("span.clip", { title: name }, name), mark], children);

const list = (pairs) => h("ul", pairs.map(([name, aside]) => h("li", h("span.clip", name), h("span.muted", aside))));
