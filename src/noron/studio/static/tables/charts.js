// A model's charts, two or three to a tab, each under a plain question.

import { get, latest } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { chart } from "../shell/chart.js";
import { field, select, verbatim } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { awaiting, failed, loading } from "../shell/states.js";
import { columnName, t } from "../shell/words.js";
import { noteList } from "./notes.js";

/** A card with a method `show(changes)`, which draws its chart again with some other `params`. */
function chartCard(name, model, params, actions) {
  const title = t(`tables.chart.${name}`);
  const [picture, place] = [chart({ label: title }), h(".tables-chart", { class: name }, loading())];
  const fetchFigure = latest((values) => get(`tables/models/${model.id}/charts/${name}`, values));
  async function show(changes) {
    try {
      const figure = await fetchFigure({ ...Object.assign(params, changes) });
      if (!picture.isConnected) fill(place, picture);
      picture.draw(figure);
    } catch (error) {
      fill(place, failed(error, () => show({})));
    }
  }
  show({});
  return Object.assign(card({ title, text: t(`tables.chart.${name}.text`), actions }, place), { show });
}

export function mattersPanel(model, { name: target }) {
  return awaiting(async () => {
    const columns = await get(`tables/models/${model.id}/charts/columns`, { target });
    const actions = select(verbatim(columns), columns[0], (column) => effect.show({ column }), { "aria-label": t("tables.columns.head.name") });
    const effect = chartCard("effect", model, { target, column: columns[0] }, actions);
    const leftOut = Object.entries(model.left_out).map(([name, reason]) => h("li", h("strong", columnName(name)), `: ${reason}`));
    const importance = chartCard("importance", model, { target });
    if (leftOut.length) importance.append(h(".stack.tight", h("h3", t("tables.model.left-out")), h("ul.tables-notes.muted.small", leftOut)));
    return h(".grid.tables-charts", importance, effect);
  });
}

export function accuracyPanel(model, { name: target, outcomes }) {
  return h(".grid.tables-charts", (outcomes ? ["confusion", "calibration"] : ["actual"]).map((name) => chartCard(name, model, { target })));
}

export function gainsPanel(model, { name: target, outcomes, risk: outcome, scores }) {
  const money = { revenue: 10, cost: 3, fixed_cost: 0, population: scores.rows };
  function amount([name, value]) {
    const oninput = ({ target: input }) => input.validity.valid && profit.show({ [name]: input.value });
    return field(t(`tables.profit.${name}`), h("input", { type: "number", min: 0, step: "any", required: true, value, oninput }));
  }
  const aim = select(verbatim(outcomes), outcome, (outcome) => [lift, profit].forEach((each) => each.show({ outcome })));
  const lift = chartCard("lift", model, { target, outcome });
  const profit = chartCard("profit", model, { target, outcome, ...money });
  return [card({}, h(".fields", field(t("tables.outcome"), aim), Object.entries(money).map(amount))), h(".grid.tables-charts", lift, profit)];
}

export function networkPanel(model) {
  return [
    model.has_network && ["network", "curves"].map((name) => chartCard(name, model, {})),
    card({ title: t("tables.model.made"), text: model.method }, noteList(model.notes)),
  ];
}
