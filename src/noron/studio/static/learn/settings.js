// The controls for whatever a lesson lets the student change.

import { button, field, select } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { number, t } from "../shell/words.js";

const OFFERED = {
  rate: [0.001, 0.003, 0.01, 0.03, 0.05, 0.1, 0.3, 0.5, 1, 3, 10],
  momentum: [0, 0.3, 0.5, 0.7, 0.9, 0.99],
  radius: [0, 0.5, 1, 2, 3, 5, 8],
};
const GRIDS = ["4,4", "6,6", "8,8", "10,10", "15,15", "4,12", "1,20", "1,60"];
const NEW_LAYER = 4;

export function settingsPanel({ change, onrestore }) {
  const element = h(".learn-settings");

  function load(lesson, params) {
    const focused = element.contains(document.activeElement) && document.activeElement.name;
    const isChanged = Object.values(params).some((value) => value != null);
    const { seed } = lesson.settings;
    fill(element, controls(lesson, params, change),
      h(".row",
        seed != null && button(t("learn.reseed"), { name: "seed", onclick: () => void change({ seed: seed + 1 }) }),
        button(t("learn.restore"), { kind: "icon-only", icon: "undo", disabled: !isChanged, onclick: onrestore })));
    if (focused) element.querySelector(`[name="${focused}"]`)?.focus();
  }
  return { element, load };
}

function controls(lesson, params, change) {
  const { settings, choices } = lesson;
  const choice = (name, options, value, also = {}, loss = null) =>
    field(t(`learn.setting.${name}`), select(options, value, (chosen) => change({ ...also, [name]: chosen }, loss), { name, disabled: value == null }));
  const named = (name, word) => choices[name].map((value) => [value, word(value)]);

  function shape() {
    const isOwn = (params.points ?? params.patterns) != null;
    const options = [...(isOwn ? [["", t("learn.own")]] : []), ...named("shape", (value) => t(`learn.shape.${value}`))];
    return choice("shape", options, isOwn ? "" : settings.shape, { points: null, patterns: null, probe: null }, isOwn && t("learn.replaced"));
  }

  function amount(name) {
    if (settings[name] == null) return settings.hidden && name !== "radius" && choice(name, [[null, "–"]], null);
    const values = [...new Set([...OFFERED[name].filter((value) => value <= lesson.most_rate), settings[name]])].sort((a, b) => a - b);
    return choice(name, values.map((value) => [value, number(value)]), settings[name]);
  }

  function grid() {
    const present = String(settings.grid);
    return choice("grid", [...new Set([...GRIDS, present])].map((value) => [value, value.replace(",", " × ")]), present);
  }

  return [
    choices.shape && shape(),
    settings.hidden && layers(settings.hidden, lesson.limits, (hidden) => change({ hidden: String(hidden) })),
    settings.grid && grid(),
    choices.transfer && choice("transfer", named("transfer", (value) => t(`learn.transfer.${value}`)), settings.transfer),
    choices.trainer && choice("trainer", named("trainer", (value) => t(`learn.trainer.${value}`)), settings.trainer, { rate: null, momentum: null }),
    Object.keys(OFFERED).map(amount),
  ];
}

function layers(hidden, limits, onchange) {
  const sizes = Array.from({ length: limits.units }, (_, index) => [index + 1, String(index + 1)]);
  const size = (units, index) =>
    select(sizes, units, (chosen) => onchange(hidden.with(index, chosen)), { name: `layer${index}`, "aria-label": t("learn.layer", { number: index + 1 }) });
  // Unlike `disabled`, aria-disabled keeps the focus on a button that has just reached its limit.
  const resize = (name, label, resized, isAtLimit) =>
    button(label, { name, kind: "icon-only", icon: name, "aria-disabled": isAtLimit || null, onclick: () => void onchange(resized) });
  return h(".field", { role: "group", "aria-label": t("learn.setting.hidden") },
    h("span.label", t("learn.setting.hidden")),
    h(".learn-layers",
      resize("minus", t("learn.remove_layer"), hidden.slice(0, -1), !hidden.length),
      resize("plus", t("learn.add_layer"), [...hidden, NEW_LAYER], hidden.length === limits.layers),
      hidden.map(size)));
}
