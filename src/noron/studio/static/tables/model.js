// Step two: a model's scores, the place to drop new rows, and everything else about it in tabs.

import { get, post } from "../shell/api.js";
import { card, heading } from "../shell/boxes.js";
import { button, disclosure, dropZone, field, select, verbatim } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { go, route } from "../shell/router.js";
import { awaiting } from "../shell/states.js";
import { t } from "../shell/words.js";
import { accuracyPanel, gainsPanel, mattersPanel, networkPanel } from "./charts.js";
import { databaseButton } from "./database.js";
import { deleteButton, renameButton } from "./housekeeping.js";
import { downloadsPanel } from "./downloads.js";
import { groupsPanel } from "./groups.js";
import { steps, tabs } from "./navigation.js";
import { noteList } from "./notes.js";
import { together } from "./parts.js";
import { scoreCard } from "./scores.js";
import { isModelFile, syntheticBadge } from "./start.js";

export const findTarget = ({ targets }, name) => targets.find((target) => target.name === name) ?? targets[0];

export async function modelPage(root, params, signal) {
  const [model, sources] = await Promise.all([get(`tables/models/${params.id}`), get("tables/sources")]);
  const target = findTarget(model, params.target);
  const subject = { model: model.id, target: target.name, signal };
  const names = verbatim(model.targets.map(({ name }) => name));
  const actions = [
    syntheticBadge(model),
    names.length > 1 && select(names, target.name, (name) => go("tables/model", { ...route().params, target: name }), { "aria-label": t("tables.compare.target") }),
    h(".tables-tools", renameButton(model, () => modelPage(root, params, signal)), deleteButton("models", model, () => go("tables"))),
  ];
  const table = sources.files.find(({ id }) => id === model.table?.id)?.id;
  fill(root,
    steps("model", { table }),
    heading({ title: model.name, text: t("tables.model.text", { target: target.name, count: model.used.length, rows: model.rows }), actions }),
    h(".with-side.tables-model", scoreCard(model, target), newRows(model, target, sources, table)),
    model.assembled && card({ title: t("tables.model.assembled") }, noteList(model.notes)),
    tabs(t("tables.model.views"), {
      matters: () => mattersPanel(model, target),
      favours: () => awaiting(async () => (await import("../explain/favours.js")).favoursPanel(subject)),
      "what-if": () => awaiting(async () => (await import("../explain/what-if.js")).whatIfPanel(subject)),
      accuracy: () => accuracyPanel(model, target),
      groups: table && (() => groupsPanel(model, target, signal)),
      gains: target.outcomes && (() => gainsPanel(model, target)),
      network: () => networkPanel(model),
      download: () => downloadsPanel(model, Boolean(table)),
    }),
  );
}

function newRows(model, target, { files, databases }, table) {
  const predict = (table) => go("tables/predictions", { model: model.id, table: table.id, target: target.name });
  const sample = model.synthetic && button(t("tables.model.sample"), { onclick: async () => predict(await post("tables/samples/next-term")) });
  const earlier = files.filter((file) => !isModelFile(file)).map(({ id, name }) => [id, name]);
  const chooser = select(earlier, earlier[0]?.[0]);
  return card({ title: t("tables.model.predict"), class: "tables-new-rows" },
    Boolean(model.ahead && table) && button(t(model.is_series ? "tables.model.forecast" : "tables.settings.ahead"), { kind: "primary large", onclick: () => predict({ id: table }) }),
    dropZone({ title: t("tables.model.drop"), hint: t("tables.model.same-columns"), compact: true, onfiles: async (files) => predict(await together(`tables/models/${model.id}/together`, files)) }),
    sample,
    disclosure(t("tables.model.elsewhere"),
      earlier.length > 0 && h(".tables-earlier", field(t("tables.model.earlier"), chooser), button(t("tables.model.use"), { onclick: () => predict({ id: chooser.value }) })),
      databaseButton(databases, predict)));
}
