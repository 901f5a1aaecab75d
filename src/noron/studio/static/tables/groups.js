// Whether a model serves every group alike: its held-out scores for each value of a column.

import { get, post } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { button, field, select } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { progress } from "../shell/jobs.js";
import { awaiting, notice } from "../shell/states.js";
import { columnName, number, t } from "../shell/words.js";
import { noteList } from "./notes.js";
import { figures, quantity } from "./scores.js";

export const groupsPanel = (model, target, signal) => awaiting(async () => {
  const { columns = [] } = await get(`tables/sheets/${model.table.id}`);
  const offered = columns.filter(({ name, kind }) => ["category", "number", "date"].includes(kind) && name !== target.name);
  const chooser = select(offered.map(({ name }) => [name, columnName(name)]), offered.find(({ kind }) => kind === "category")?.name);
  const place = h(".stack");
  async function onclick() {
    const job = await post(`tables/models/${model.id}/groups`, {}, { by: chooser.value });
    const { element, ended } = progress(job, { label: t("tables.groups.working"), signal });
    fill(place, element);
    const { result } = await ended.finally(() => fill(place));
    if (result) fill(place, scoresByGroup(result, target));
  }
  return card({ title: t("tables.groups.title"), text: t("tables.groups.text") },
    h(".tables-offer", field(t("tables.groups.by"), chooser), button(t("tables.groups.show"), { kind: "primary", disabled: !offered.length, onclick })), place);
});

function scoresByGroup({ groups, differences, notes }, target) {
  const measures = target.outcomes ? ["accuracy", "range", "auc"] : ["mae", "rmse", "range"];
  const head = [t("tables.groups.rows"), ...measures.map((measure) => t(`tables.measure.${measure}`)), !target.outcomes && t("tables.groups.bias")];
  function row({ value, scores, bias }) {
    const cells = [number(scores.rows), ...measures.map((measure) => figures(scores, "network")[measure]), !target.outcomes && quantity(bias, scores.network)];
    return h("tr", h("th", { scope: "row" }, value), cells.filter(Boolean).map((text) => h("td.numeric", text)));
  }
  return [
    differences.map((text) => notice(text)),
    h(".scroller", { tabindex: 0 }, h("table.table",
      h("thead", h("tr", h("th"), head.filter(Boolean).map((text) => h("th.numeric", { scope: "col" }, text)))), h("tbody", groups.map(row)))),
    noteList(notes),
  ];
}
