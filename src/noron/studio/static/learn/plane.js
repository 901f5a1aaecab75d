// The plane of a lesson's points, with the boundary, curves or prototypes that the network draws on it.

import { fill, h, svg } from "../shell/dom.js";
import { contour } from "./contour.js";
import { shade, TONES } from "./palette.js";

const SIZE = 360;
// Classes differ in shape as well as in colour.
const MARKS = ["M-4-4h8v8h-8z", "M-4.6 0a4.6 4.6 0 1 0 9.2 0a4.6 4.6 0 1 0-9.2 0", "M0-5.6l5.4 9.4h-10.8z"];

export const trainerColour = (index) => `var(--learn-trainer-${index})`;

export function mark(label, attributes = {}) {
  return svg("path.learn-point", { d: MARKS[label ?? 1], fill: `var(--${TONES[label] ?? "muted"})`, ...attributes });
}

/** Between a lesson's values and shares of the plane's side. */
export function scaleOf({ window, log_axes }) {
  const [there, back] = log_axes ? [Math.log10, (power) => 10 ** power] : [Number, Number];
  const [low, high] = window.map(there);
  return { share: (value) => (there(value) - low) / (high - low), value: (share) => back(low + share * (high - low)) };
}

export function plane() {
  const [canvas, under, marks, over] = [h("canvas"), svg("g"), svg("g"), svg("g")];
  const element = h(".learn-plane", canvas, svg("svg", { viewBox: `0 0 ${SIZE} ${SIZE}`, "aria-hidden": true }, under, marks, over));
  let lesson, place;

  function showPoints(points) {
    const scale = points.length > 40 ? 0.85 : 1.4;
    marks.classList.toggle("learn-cloud", points.length > 40 && Boolean(lesson.axes) && !lesson.classes.length);
    fill(marks, points.map((point) => mark(point[2], { transform: `translate(${place(point)}) scale(${scale})` })));
  }

  function load(loaded) {
    lesson = loaded;
    const { share } = scaleOf(lesson);
    const within = (position) => Math.max(-SIZE, Math.min(SIZE * position, 2 * SIZE)).toFixed(1); // Even if it diverges.
    place = ([x, y]) => [within(share(x)), within(1 - share(y))];
    showPoints(lesson.settings.points);
  }

  function show({ picture, sample }) {
    canvas.hidden = picture?.kind !== "decisions";
    const ring = sample && lesson.inputs[sample - 1];
    fill(under, picture && { decisions, curves, prototypes }[picture.kind](picture));
    fill(over, ring && svg("circle.learn-ring", { r: 11, transform: `translate(${place(ring)})` }));
  }

  function decisions({ margins, wrong }) {
    shade(canvas, margins, (margin) => 0.36 * Math.tanh(margin));
    wrong.forEach((isWrong, index) => marks.children[index]?.classList.toggle("wrong", isWrong));
    return margins.map((field) => svg("path.learn-boundary", { d: contour(field, SIZE) }));
  }

  function curves({ curves }) {
    return Object.values(curves).map((heights, index) => {
      const points = heights.map((height, at) => [(SIZE * at) / (heights.length - 1), place([0, height])[1]]);
      return svg("polyline.learn-line", { points: points.join(" "), stroke: trainerColour(index) });
    });
  }

  function prototypes({ weights, winner, pulls }) {
    const [places, columns] = [weights.map(place), lesson.settings.grid?.[1]];
    const thread = (unit, other) => (places[other] ? `M${places[unit]}L${places[other]}` : "");
    const threads = places.map((_, unit) => thread(unit, unit + columns) + ((unit + 1) % columns ? thread(unit, unit + 1) : ""));
    const knot = ([x, y], unit) =>
      svg("g", { transform: `translate(${x} ${y})`, class: unit + 1 === winner && "learn-winner" },
        svg("circle.learn-knot", { r: columns ? 2.5 + 3 * (pulls[unit] ?? 0) : 11 }), !columns && svg("text", String(unit + 1)));
    return [columns && svg("path.learn-net", { d: threads.join("") }), places.map(knot)];
  }

  return { element, load, show, showPoints };
}
