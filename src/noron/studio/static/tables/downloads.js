// Taking a model out of the studio.

import { post } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { button, field, select } from "../shell/controls.js";
import { h } from "../shell/dom.js";
import { download } from "../shell/downloads.js";
import { go } from "../shell/router.js";
import { t } from "../shell/words.js";

const DIALECTS = { sqlite: "SQLite", postgresql: "PostgreSQL", mysql: "MySQL, MariaDB", tsql: "SQL Server", duckdb: "DuckDB" };

export function downloadsPanel(model, hasTable) {
  function offer(form, fields, params = () => ({})) {
    const onclick = () => download(`tables/models/${model.id}/download/${form}`, params());
    const words = { title: t(`tables.download.${form}`), text: t(`tables.download.${form}.text`) };
    return card(words, h(".tables-offer", fields, button(t(`tables.download.${form}.verb`), { icon: "download", onclick })));
  }
  const [dialect, table] = [select(Object.entries(DIALECTS), "sqlite"), h("input", { value: "new_rows", spellcheck: "false" })];
  const sql = [field(t("tables.download.dialect"), dialect), field(t("tables.download.table"), table)];
  async function trainCompact() {
    go("tables/training", { job: (await post(`tables/sheets/${model.table.id}/train`, { ...model.table.settings, compact: true })).id });
  }
  const settings = model.table?.settings;
  const canShrink = hasTable && !settings.compact && !settings.hidden && !settings.recipe;
  return [
    canShrink && card({ title: t("tables.settings.compact"), text: t("tables.download.compact"), actions: button(t("tables.download.compact.verb"), { onclick: trainCompact }) }),
    h(".grid.tables-charts",
      offer("report"), offer("model"), offer("excel"), offer("sql", sql, () => ({ dialect: dialect.value, table: table.value })),
      offer("formula"), offer("python"), offer("c"), offer("onnx")),
  ];
}
