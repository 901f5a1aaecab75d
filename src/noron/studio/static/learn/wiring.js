// Layers of neurons, joined by wires whose colour and width are their weights.
// Where there is a plane, each neuron shows its own response over it; otherwise its output for the step's sample.

import { fill, h, svg } from "../shell/dom.js";
import { number, t } from "../shell/words.js";
import { shade, signColour, strength, tint } from "./palette.js";

const MOST_LABELLED = 12; // Wires that can all carry their numbers.
const ROOMY = 4; // Neurons in a layer that leave room for a caption each.

const brief = (value) => (Math.abs(value) < 1000 ? number(value, 2) : value.toExponential(0));
const percent = (share) => `${100 * share}%`;
const placed = ([x, y]) => ({ left: percent(x), top: percent(y) });

/** How far along them the wires between two layers lie evenly apart, which is near the busier end. */
const evenPlace = (sources, units) => (units > sources ? 1 - 1 / (units + 1) : 1 / (sources + 1));

export function wiring(lesson, { weights, names, responses }, onchoose) {
  const inputs = lesson.axes ?? weights[0][0].slice(1).map((_, index, all) => (all.length > 1 ? `x${index + 1}` : "x"));
  const columns = [inputs, ...names];
  const place = (depth, unit) => [depth / names.length, (unit + 0.5) / columns[depth].length];
  const hasFewWires = weights.flat().reduce((count, row) => count + row.length - 1, 0) <= MOST_LABELLED;
  let [chosen, shown] = [null, null];

  const wires = names.flatMap((layer, depth) => layer.flatMap((name, unit) => columns[depth].map((_, input) => {
    const [from, to] = [place(depth, input), place(depth + 1, unit)];
    const [x1, y1, x2, y2] = [...from, ...to].map(percent);
    const along = hasFewWires ? evenPlace(columns[depth].length, layer.length) : 0.45;
    const label = h("span.learn-weight", { style: placed(from.map((start, axis) => start + along * (to[axis] - start))) });
    return { name, depth, unit, input, label, line: svg("line", { x1, y1, x2, y2 }) };
  })));

  const nodes = columns.flatMap((layer, depth) => layer.map((name, unit) => {
    const face = depth && responses?.length ? h("canvas") : h("span");
    const [bias, isChoice] = [h("span.learn-bias"), depth && name && !lesson.frame.picture.curves];
    const box = isChoice
      ? h("button", { type: "button", "aria-label": t("learn.neuron", { name }), onclick: () => onchoose(chosen === name ? null : name) }, face)
      : h("div", face);
    const style = { ...placed(place(depth, unit)), "--count": layer.length };
    const element = h(".learn-neuron", { style, class: layer.length > ROOMY && "crowded" }, box, h("small", h("b", name), bias));
    return { name, depth, unit, face, bias, box, element };
  }));

  function show(picture) {
    shown = picture;
    for (const { name, depth, unit, input, line, label } of wires) {
      const weight = picture.weights[depth][unit][input + 1];
      const isFaded = chosen && name !== chosen;
      line.style.stroke = signColour(weight);
      line.style.strokeWidth = 0.5 + (hasFewWires ? 6 : 4) * strength(weight);
      line.style.opacity = isFaded ? 0.08 : 0.2 + 0.75 * strength(weight);
      label.hidden = chosen ? isFaded : !hasFewWires;
      if (!label.hidden) label.textContent = brief(weight);
    }
    for (const { depth, unit, face, bias } of nodes) {
      const signal = picture.signals?.[depth]?.[unit];
      if (face.matches("canvas")) shade(face, [picture.responses[depth - 1][unit]], (response) => 0.85 * Math.min(response, 1));
      else fill(face, signal != null && brief(signal)).style.background = tint(signal, signal ? 0.6 * strength(signal) : 0);
      if (depth && columns[depth].length <= ROOMY) fill(bias, `b ${brief(picture.weights[depth - 1][unit][0])}`);
    }
  }

  function choose(neuron) {
    chosen = neuron;
    for (const { name, box } of nodes) if (box.matches("button")) box.ariaPressed = name === chosen;
    if (shown) show(shown);
  }

  const drawing = svg("svg", { "aria-hidden": true }, wires.map(({ line }) => line));
  return { element: h(".learn-wiring", drawing, wires.map(({ label }) => label), nodes.map(({ element }) => element)), show, choose };
}
