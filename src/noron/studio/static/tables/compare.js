// Models side by side. A best one is named only if all sat the same test, and chance cannot account for its lead.

import { get } from "../shell/api.js";
import { badge, card, heading } from "../shell/boxes.js";
import { fill, h } from "../shell/dom.js";
import { href } from "../shell/router.js";
import { notice } from "../shell/states.js";
import { language, number, t } from "../shell/words.js";
import { origin } from "./model-list.js";
import { homeLink } from "./navigation.js";
import { figures } from "./scores.js";

const TONES = { clear: "good", close: "info" };
const SETTINGS = ["ahead", "compact", "task", "group", "time", "seed", "hidden", "activation", "solver", "rate", "momentum", "batch", "epochs", "goal"];

function written(name, value) {
  if (value == null) return null;
  if (value === true || name === "ahead") return t("tables.compare.yes");
  if (typeof value === "number") return value.toLocaleString(language(), { maximumSignificantDigits: 15 });
  if (value === "none") return t("tables.settings.none");
  return name === "task" ? t(`tables.settings.task.${value}`) : [value].flat().join(", ");
}

export async function comparePage(root, { ids }) {
  const { models, finding, best } = await get("tables/comparison", { ids });
  const measured = (measure) => [t(`tables.measure.${measure}`), ({ scores }) => figures(scores[0], "network")[measure]];
  // The model's page leads with the same two measures.
  const ofBaseline = (rival) => ["accuracy", "mae"].map((measure) =>
    [`${t(`tables.rival.${rival}`)}: ${t(`tables.measure.${measure}`)}`, ({ scores }) => figures(scores[0], rival)[measure]]);
  const setting = (name) => [t(`tables.settings.${name}`), ({ table }) => written(name, table?.settings[name])];
  const parameters = new Set(models.flatMap(({ table }) => Object.keys(table?.settings.parameters ?? {})));
  const rows = [
    [t("tables.compare.target"), ({ targets }) => targets[0].name],
    [t("tables.step.table"), origin],
    ...["accuracy", "mae", "rmse", "range"].map(measured),
    ...["linear", "trivial"].flatMap(ofBaseline),
    ...["r2", "log_loss", "auc"].map(measured),
    [t("tables.compare.tested"), ({ scores, split }) => t("tables.scores.tested", { count: scores[0].rows, split })],
    [t("tables.compare.columns"), ({ used }) => number(used.length)],
    [t("tables.compare.ignored"), ({ table }) => table?.settings.ignore?.join(", ") || null],
    ...SETTINGS.map(setting),
    ...[...parameters].map((name) => [name, ({ table }) => written(name, table?.settings.parameters?.[name])]),
    [t("tables.settings.recipe"), ({ method }) => method],
    [t("tables.scores.cautions"), ({ cautions }) => cautions.map(({ text }) => text).join(" ") || null],
  ];

  function row([label, of]) {
    const cells = models.map(of);
    return cells.some((cell) => cell != null) && h("tr", h("th", { scope: "row" }, label), cells.map((cell) => h("td", cell ?? "–")));
  }
  const name = ({ id, name }) =>
    h("th", { scope: "col" }, h(".row", h("a", { href: href("tables/model", { id }) }, name), id === best && badge(t("tables.compare.best"), "good")));
  fill(root,
    h("nav.tables-steps", homeLink()),
    heading({ title: t("tables.compare.title") }),
    notice(t(`tables.compare.finding.${finding}`), TONES[finding] ?? "warning"),
    card({}, h(".scroller", { tabindex: 0 }, h("table.table.tables-comparison", { style: { "--models": models.length } },
      h("thead", h("tr", h("th"), models.map(name))), h("tbody", rows.map(row))))),
  );
}
