// A training's errors, drawn as they fall.

import { latest } from "./api.js";
import { chart } from "./chart.js";
import { colour } from "./theme.js";

/**
 * Returns the `element`, and `update(job)`. `x` and `y` are the axes' titles. `lines(points)` turns a job's points
 * into Plotly traces, each with the token of its colour as its `tone`.
 */
export function liveCurves({ label, height, x, y, lines, signal }) {
  const element = chart({ label, height });
  let points = [];

  const trace = ({ tone, ...line }) => ({ mode: "lines", line: { color: colour(tone), width: 2.5 }, ...line });
  const axis = (text) => ({ title: { text, font: { size: 12 } }, gridcolor: colour("rule"), zeroline: false, fixedrange: true, rangemode: "tozero" });
  const layout = () => ({
    margin: { l: 60, r: 16, b: 48 },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    xaxis: axis(x),
    yaxis: axis(y),
  });
  const draw = latest(() => element.draw({ data: lines(points).map(trace), layout: layout() }));
  addEventListener("themechange", draw, { signal });

  function update(job) {
    if (job.points.length === points.length) return;
    points = job.points;
    draw();
  }
  return { element, update };
}
