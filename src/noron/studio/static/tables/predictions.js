// Step three: the new rows in order of risk, each with its reasons, and the same as a file.

import { get } from "../shell/api.js";
import { badge, card, heading } from "../shell/boxes.js";
import { button, checkbox, field, select } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { download } from "../shell/downloads.js";
import { href, remember, route } from "../shell/router.js";
import { notice } from "../shell/states.js";
import { t } from "../shell/words.js";
import { findTarget } from "./model.js";
import { steps } from "./navigation.js";
import { NOTES, predictionTable } from "./prediction-table.js";
import { howRead, question, rereader } from "./reading.js";
import { syntheticBadge } from "./start.js";

const LIST_SIZES = [10, 20, 30, 50, 100, 200, 500];

export async function predictionsPage(root, params) {
  const path = `tables/models/${params.model}/predictions/${params.table}`;
  const [model, sheet] = await Promise.all([get(`tables/models/${params.model}`), get(path)]);
  const target = findTarget(model, params.target);
  const trail = steps("predictions", { model: model.id });

  const reread = rereader(path, () => predictionsPage(root, route().params));
  if (sheet.problem) {
    const another = button(t("tables.predictions.another"), { href: href("tables/model", { id: model.id }) });
    return fill(root, trail, heading({ title: sheet.name, actions: another }), question(sheet.problem, sheet, reread));
  }

  // What the rows are asked for by, on the page and in the file alike.
  const view = { target: target.name, top: LIST_SIZES.find((size) => size < sheet.rows && String(size) === params.top) };
  const place = h("div");
  const otherwise = h("option", { hidden: true, disabled: true }, t("tables.predictions.own-order"));
  function onsort(order) {
    Object.assign(view, order);
    otherwise.selected = true;
  }
  const show = (changes) => fill(place, predictionTable(path, sheet, Object.assign(view, changes), { score: target.scores.network, onsort }));
  const { choices, chosen, order } = rankings(target, params.rank);
  const rank = select(choices, chosen, (rank) => (remember({ rank }), show(order(rank))));
  rank.append(otherwise);
  show(order(chosen));

  const sizes = LIST_SIZES.filter((size) => size < sheet.rows).map((count) => [count, t("tables.predictions.top", { count })]);
  const size = select([[undefined, t("tables.predictions.every")], ...sizes], view.top, (top) => {
    remember({ top });
    ownOrder.hidden = Boolean(top);
    show({ top });
  });

  const options = { explain_all: false };
  let inOwnOrder = false;
  const ownOrder = checkbox(t("tables.predictions.sheet-order"), false, (on) => (inOwnOrder = on));
  ownOrder.hidden = Boolean(view.top);
  const save = (form) => download(`${path}/file/${form}`, inOwnOrder && !view.top ? { ...view, sort: null } : view, options);
  const explainAll = checkbox(t("tables.predictions.explain-all", { count: sheet.rows }), false, (on) => (options.explain_all = on));
  const actions = [
    syntheticBadge(sheet),
    button("CSV", { icon: "download", "aria-label": t("tables.predictions.csv"), onclick: () => save("csv") }),
    button(t("tables.predictions.excel"), { icon: "download", kind: "primary", onclick: () => save("xlsx") }),
  ];
  const isLong = sheet.rows > sheet.explained;
  const showFlagged = button(t("tables.predictions.flagged-first"), { kind: "small", onclick: () => (onsort({ sort: NOTES, descending: false }), show()) });
  const tally = sheet.tallies[target.name]?.slice(0, 8).map(([label, count]) => badge(t("tables.predictions.tally", { label, count })));
  fill(root,
    trail,
    heading({ title: t("tables.predictions.title", { target: target.name }), text: `${sheet.name} · ${t("shell.rows", { count: sheet.rows })}`, actions }),
    sheet.drift && notice([h("strong", t("tables.predictions.unlike")), h("p", sheet.drift)], "warning"),
    sheet.flagged > 0 && notice(t("tables.predictions.flagged", { count: sheet.flagged }), "warning", showFlagged),
    card({},
      h(".row.spread.tables-ranking", field(t("tables.predictions.first"), rank), sizes.length > 0 && field(t("tables.predictions.list"), size), ownOrder, tally && h(".row", h("span.muted.small", t("tables.predictions.predicted")), tally)),
      place,
      h("p.muted.small", t("tables.predictions.about-reasons"), isLong && ` ${t("tables.predictions.explained", { count: sheet.explained })}`),
      isLong && explainAll),
    card({ title: t("tables.table.read") }, howRead(sheet, reread)),
  );
}

/** The ways to rank the rows: by the chance of each outcome, or from either end of a quantity. */
function rankings({ name, outcomes, risk }, wanted) {
  if (outcomes) {
    const choices = outcomes.map((outcome) => [outcome, t("tables.predictions.likeliest", { outcome })]);
    const order = (outcome) => ({ outcome, sort: `${name}_probability_${outcome}`, descending: true });
    return { choices, chosen: outcomes.includes(wanted) ? wanted : risk, order };
  }
  const choices = ["lowest", "highest"].map((end) => [end, t(`tables.predictions.end.${end}`, { name })]);
  return { choices, chosen: wanted ?? "lowest", order: (end) => ({ end, sort: `${name}_predicted`, descending: end === "highest" }) };
}
