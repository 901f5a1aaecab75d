// The plane with its axes, where the student adds and removes points.

import { button, segmented } from "../shell/controls.js";
import { fill, h, svg } from "../shell/dom.js";
import { number, t } from "../shell/words.js";
import { addCursor, pointerShares } from "./cursor.js";
import { mark, plane, scaleOf, trainerColour } from "./plane.js";

const REACH = 0.028; // How near a click must be to remove a point, as a share of the side.
const CURSOR_CELLS = 27;

export function pointsEditor(first, change) {
  const [drawing, scale, legend] = [plane(), scaleOf(first), h(".learn-legend")];
  let [points, label] = [[], 1];

  function setPoints(changed) {
    const count = points.length - changed.length;
    drawing.showPoints((points = changed));
    change({ points: points.map((point) => point.map((value) => +value.toPrecision(4))).join(";") }, count > 0 && t("learn.points_removed", { count }));
  }

  function pick([across, down]) {
    const distances = points.map(([x, y]) => Math.hypot(scale.share(x) - across, 1 - scale.share(y) - down));
    const nearest = Math.min(...distances);
    if (nearest < REACH) return setPoints(points.toSpliced(distances.indexOf(nearest), 1));
    const place = [across, 1 - down].map(scale.value).map((value) => +(first.log_axes ? value.toPrecision(3) : value.toFixed(2)));
    setPoints([...points, classes.length ? [...place, label] : place]);
  }
  drawing.element.addEventListener("click", (event) => pick(pointerShares(event, drawing.element)));
  addCursor(drawing.element, { label: t("learn.plane"), cells: () => CURSOR_CELLS, onpick: pick });

  const classes = first.classes.map((name, index) => [index, [svg("svg.learn-key", { viewBox: "-7 -7 14 14" }, mark(index)), name]]);
  const element = h(".stack.tight",
    h(".learn-axes", drawing.element, ticks(first, scale)),
    h(".row.spread",
      classes.length ? segmented(t("learn.point_class"), classes, label, (chosen) => (label = chosen)) : h("span"),
      button(t("learn.clear"), { kind: "quiet small", icon: "trash", onclick: () => setPoints([]) })),
    h("p.muted.small", t("learn.plane_hint", { most: first.limits.points })));
  if (!first.axes) element.children[1].before(legend);

  function load(lesson) {
    points = lesson.settings.points;
    drawing.load(lesson);
    fill(legend, Object.keys(lesson.progress.figures).map((name, index) => h("span", { style: { "--tone": trainerColour(index) } }, name)));
  }
  return { element, load, show: drawing.show };
}

function ticks({ window: [, most], log_axes, axes }, { share }) {
  const values = log_axes ? [0.001, 0.01, 0.1, 1] : most > 2 ? [-2, 0, 2] : [-1, 0, 1];
  const inside = values.filter((value) => share(value) > 0);
  const tick = (side, at, words) => h(`span.learn-tick.${side}`, { style: { "--at": `${100 * at}%` } }, words);
  return [
    inside.map((value) => [tick("across", share(value), number(value)), tick("up", share(value), number(value))]),
    h("span.learn-axis.across", axes?.[0] ?? "x"),
    h("span.learn-axis.up", axes?.[1] ?? "y"),
  ];
}
