// The network with its weights: a wiring diagram if it has layers, or else grids of weights.

import { card } from "../shell/boxes.js";
import { fill, h } from "../shell/dom.js";
import { empty } from "../shell/states.js";
import { t } from "../shell/words.js";
import { weightGrid } from "./cells.js";
import { wiring } from "./wiring.js";

export function networkPanel({ onchoose }) {
  const [body, note] = [h(".learn-network"), h("span.muted.small")];
  const scale = h(".learn-scale.muted.small", t("learn.negative"), h("span"), t("learn.positive"));
  let lesson, diagram;

  function load(loaded) {
    lesson = loaded;
    const { picture } = lesson.frame;
    diagram = picture?.names && wiring(lesson, picture, onchoose);
    fill(body, picture ? diagram?.element : empty({ icon: "network", title: t("learn.no_points"), text: t("learn.no_points_text") }));
    onchoose(null);
  }

  function show({ picture }) {
    fill(note, diagram && (lesson.settings.trainer === "all" ? t("learn.leader", { trainer: picture.leader }) : t("learn.bias")));
    if (diagram) diagram.show(picture);
    else if (picture) fill(body, h(".learn-grids", grids(lesson, picture)));
  }

  const choose = (neuron) => diagram?.choose(neuron);
  return { element: card({ title: t("learn.network"), actions: [note, scale] }, body), load, show, choose };
}

function grids({ axes, width, settings }, { weights, winner, unit }) {
  const figure = (grid, caption) => h("figure", grid, h("figcaption.muted.small", caption));
  if (width) return figure(weightGrid(weights, width, unit), t("learn.weights_into", { unit }));
  return axes.map((input, axis) =>
    figure(weightGrid(weights.map((row) => row[axis]), settings.grid?.[1] ?? weights.length, winner), t("learn.weights_from", { input })));
}
