// Models side by side. A best one is named only if all sat the same test, and chance cannot account for its lead.

import { get } from "../shell/api.js";
import { badge, card, heading } from "../shell/boxes.js";
import { fill, h } from "../shell/dom.js";
import { href } from "../shell/router.js";
import { notice } from "../shell/states.js";
import { number, t } from "../shell/words.js";
import { origin } from "./model-list.js";
import { homeLink } from "./navigation.js";
import { figures } from "./scores.js";

const TONES = { clear: "good", close: "info" };

export async function comparePage(root, { ids }) {
  const { models, finding, best } = await get("tables/comparison", { ids });
  const measured = (measure) => [t(`tables.measure.${measure}`), ({ scores }) => figures(scores[0], "network")[measure]];
  const ofBaseline = (rival) => ({ scores }) => Object.values(figures(scores[0], rival))[0];
  const rows = [
    [t("tables.compare.target"), ({ targets }) => targets[0].name],
    [t("tables.step.table"), origin],
    ...["accuracy", "rmse", "range"].map(measured),
    ...["linear", "trivial"].map((rival) => [t(`tables.rival.${rival}`), ofBaseline(rival)]),
    ...["mae", "r2", "log_loss", "auc"].map(measured),
    [t("tables.compare.tested"), ({ scores, split }) => t("tables.scores.tested", { count: scores[0].rows, split })],
    [t("tables.compare.columns"), ({ used }) => number(used.length)],
    [t("tables.compare.ignored"), ({ table }) => table?.settings.ignore?.join(", ") || null],
    [t("tables.settings.seed"), ({ table }) => table?.settings.seed],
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
