// Taking a model out of the studio.

import { card } from "../shell/boxes.js";
import { button, field, select } from "../shell/controls.js";
import { h } from "../shell/dom.js";
import { download } from "../shell/downloads.js";
import { t } from "../shell/words.js";

const DIALECTS = { sqlite: "SQLite", postgresql: "PostgreSQL", mysql: "MySQL, MariaDB", tsql: "SQL Server", duckdb: "DuckDB" };

export function downloadsPanel(model) {
  function offer(form, fields, params = () => ({})) {
    const onclick = () => download(`tables/models/${model.id}/download/${form}`, params());
    const words = { title: t(`tables.download.${form}`), text: t(`tables.download.${form}.text`) };
    return card(words, h(".tables-offer", fields, button(t(`tables.download.${form}.verb`), { icon: "download", onclick })));
  }
  const [dialect, table] = [select(Object.entries(DIALECTS), "sqlite"), h("input", { value: "new_rows", spellcheck: "false" })];
  const sql = [field(t("tables.download.dialect"), dialect), field(t("tables.download.table"), table)];
  return h(".grid.tables-charts",
    offer("report"), offer("model"), offer("sql", sql, () => ({ dialect: dialect.value, table: table.value })), offer("onnx"));
}
