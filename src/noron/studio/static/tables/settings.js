// The target, the Train button, and the settings folded beneath them. All are kept for as long as the browser's tab.

import { post } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { button, checkbox, disclosure, field, select, verbatim } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { go } from "../shell/router.js";
import { failed } from "../shell/states.js";
import { columnName, t } from "../shell/words.js";

const ACTIVATIONS = ["tansig", "logsig", "relu", "silu", "purelin"];
const PARAMETERS = { HIDDEN_NODE_RATIO: 4, HOLDOUT_PERCENTAGE: 30, MAXIMUM_STATES: 100, SAMPLE_SIZE: 10000 };

export function trainingForm({ id, columns, beside, suggested, solvers }) {
  const key = `tables.${id}`;
  const names = [...columns.map(({ name }) => name), ...beside];
  const settings = { recipe: "noron", ignore: [], network: {}, parameters: {}, ...JSON.parse(sessionStorage[key] ?? "{}") };
  for (const role of ["target", "group", "time"]) if (![...names, role !== "target" && "none"].includes(settings[role])) settings[role] = null;
  settings.target ??= suggested ?? columns.findLast(({ name }) => name !== "noron_source").name;
  settings.ignore = settings.ignore.filter((name) => names.includes(name));

  async function onsubmit(event) {
    event.preventDefault();
    try {
      go("tables/training", { job: (await post(`tables/sheets/${id}/train`, options(settings))).id });
    } catch (error) {
      fill(problem, failed(error));
    }
  }

  const targets = names.map((name) => [name, name === suggested ? t("tables.settings.suggested", { name }) : columnName(name)]);
  const ahead = checkbox(t("tables.settings.ahead"), Boolean(settings.ahead), (on) => (settings.ahead = on ? 1 : null));
  const compact = checkbox(t("tables.settings.compact"), Boolean(settings.compact), (on) => (settings.compact = on || null));
  function choose(name) {
    settings.target = name;
    if (beside.includes(name) && !settings.ahead) ahead.control.click(); // A related table's column can only be predicted ahead.
  }
  const target = select(targets, settings.target, choose, { "aria-label": t("tables.settings.question") });
  const train = button(t("tables.settings.train"), { icon: "play", kind: "primary large", type: "submit" });
  const [problem, folded] = [h(".tables-problem"), disclosure(t("tables.settings.title"), allSettings(settings, columns, names, solvers), compact)];
  const form = h("form.tables-train", { onsubmit, onchange: () => (sessionStorage[key] = JSON.stringify(settings)) },
    card({ title: t("tables.settings.question"), text: t("tables.settings.text"), actions: [target, train] }, problem, h(".row", ahead, h("span.muted.small", t("tables.settings.ahead.hint"))), folded));
  form.addEventListener("invalid", () => (folded.open = true), { capture: true });
  return form;
}

/** The settings as `noron.train` takes them. */
function options({ recipe, network, parameters, ignore, ...rest }) {
  const hidden = (network.hidden || "10").match(/\d+/g).map(Number);
  const own = { plain: { ...network, hidden }, microsoft: { recipe, parameters } }[recipe];
  return { ...rest, ...own, ignore: ignore.filter((name) => name !== rest.target) };
}

const labelled = (name, control, hinted) => field(t(`tables.settings.${name}`), control, hinted && t(`tables.settings.${name}.hint`));

function numberInput(values, name, placeholder, step = "any") {
  const onchange = ({ target }) => (values[name] = target.value ? target.valueAsNumber : undefined);
  return h("input", { type: "number", min: 0, step, value: values[name], placeholder, onchange });
}

function choice(values, name, choices, unset = t("tables.automatic")) {
  return select([[null, unset], ...choices], values[name] ?? null, (value) => (values[name] = value));
}

function allSettings(settings, columns, names, solvers) {
  const roles = [["none", t("tables.settings.none")], ...names.map((name) => [name, columnName(name)])];
  const worded = (group, values) => values.map((value) => [value, t(`tables.settings.${group}.${value}`)]);
  const ofRecipe = h(".fields", recipeFields(settings, solvers));
  const chooseRecipe = (recipe) => fill(ofRecipe, recipeFields(Object.assign(settings, { recipe }), solvers));
  const ignorer = ({ name }) =>
    checkbox(columnName(name), settings.ignore.includes(name), (on) => (settings.ignore = on ? [...settings.ignore, name] : settings.ignore.filter((other) => other !== name)));
  return [
    h("fieldset.field",
      h("legend.label", t("tables.settings.ignore")),
      h(".row.tables-ignored", columns.filter(({ kind }) => kind !== "identifier" && kind !== "empty").map(ignorer)),
      h("small", t("tables.settings.ignore.hint"))),
    h(".fields",
      labelled("task", choice(settings, "task", worded("task", ["classification", "regression"])), true),
      labelled("group", choice(settings, "group", roles), true),
      labelled("time", choice(settings, "time", roles), true),
      labelled("seed", numberInput(settings, "seed", 0, 1), true),
      labelled("recipe", select(worded("recipe", ["noron", "microsoft", "plain"]), settings.recipe, chooseRecipe), true)),
    ofRecipe,
  ];
}

function recipeFields({ recipe, network, parameters }, solvers) {
  if (recipe === "microsoft") return Object.entries(PARAMETERS).map(([name, usual]) => field(name, numberInput(parameters, name, usual)));
  const onchange = ({ target }) => (network.hidden = target.value);
  return recipe === "plain" && [
    labelled("hidden", h("input", { value: network.hidden, placeholder: 10, pattern: " *\\d+([, ]+\\d+)* *", onchange }), true),
    labelled("activation", choice(network, "activation", verbatim(ACTIVATIONS))),
    labelled("solver", choice(network, "solver", verbatim(solvers))),
    ...Object.entries({ rate: "any", momentum: "any", batch: 1, epochs: 1, goal: "any" })
      .map(([name, step]) => labelled(name, numberInput(network, name, t("tables.automatic"), step))),
  ];
}
