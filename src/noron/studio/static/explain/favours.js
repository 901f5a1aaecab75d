// The favours viewer: which values lead to one outcome rather than another, with any inputs held fixed.

import { get, latest, post } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { button, field, select, verbatim } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { remember, route } from "../shell/router.js";
import { awaiting, empty, failed, loading } from "../shell/states.js";
import { t } from "../shell/words.js";
import { favoursTable } from "./favours-table.js";
import { fixedInputs } from "./fixed-inputs.js";

export function favoursPanel({ model, target }) {
  const path = `explain/models/${model}/favours`;
  const ask = latest((question) => post(path, question, { target }));
  return card(
    { title: t("explain.favours.title", { target }), text: t("explain.favours.text") },
    awaiting(async () => viewer(await get(path, { target }), ask)),
  );
}

// The address holds places in lists and no labels, which for ranges depend on the language.
function viewer({ outcomes, pair: usual, conditions }, ask) {
  const { params } = route();
  const asked = (params.outcomes ?? "").split("-").map((place) => outcomes[place]);
  const pair = asked[0] != null && asked[1] != null && asked[0] !== asked[1] ? asked.slice(0, 2) : usual;
  const places = (params.fixed ?? "").split("_").map((each) => each.split("-"));
  const fixed = new Map(places.filter(([column, value]) => conditions[column]?.[1][value] != null).map((each) => each.map(Number)));

  const choosers = [0, 1].map((side) => select(verbatim(outcomes), pair[side], (label) => choose(side, label)));
  const [table, results] = [favoursTable(), h(".explain-answer", loading())];

  function choose(side, label) {
    if (label === pair[1 - side]) pair[1 - side] = pair[side];
    pair[side] = label;
    choosers.forEach((chooser, own) => (chooser.value = pair[own]));
    change();
  }

  function change() {
    const fixing = [...fixed].map((each) => each.join("-")).join("_");
    remember({ outcomes: pair.map((label) => outcomes.indexOf(label)).join("-"), fixed: fixing || null });
    refresh();
  }

  async function refresh() {
    const given = Object.fromEntries([...fixed].map(([column, value]) => [conditions[column][0], conditions[column][1][value]]));
    results.ariaBusy = "true";
    try {
      const rows = await ask({ a: pair[0], b: pair[1], given });
      fill(results, rows.length ? table.show(rows, [...pair]) : empty({ title: t("explain.favours.none"), text: t("explain.favours.release") }));
    } catch (error) {
      fill(results, failed(error, refresh));
    }
    results.ariaBusy = null;
  }

  refresh();
  const swap = button(t("explain.favours.swap"), { icon: "swap", kind: "quiet icon-only", onclick: () => choose(0, pair[1]) });
  return [
    h(".favours-controls",
      h(".favours-pair", field(t("explain.favours.first"), choosers[0]), swap, field(t("explain.favours.second"), choosers[1])),
      fixedInputs(conditions, fixed, change)),
    results,
  ];
}
