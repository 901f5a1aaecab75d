// The run's error from start to end, bold as far as the present step.
// It changes with every frame, which is more often than a Plotly chart can be redrawn.

import { fill, h, svg } from "../shell/dom.js";
import { number, t } from "../shell/words.js";
import { trainerColour } from "./plane.js";

const MEASURES = { mistakes: "mistakes", energy: "energy", "mean distance to the winner": "distance" };
const MOST_POINTS = 300;
const FEW = 30; // Figures that each get a dot.

const brief = (value) => (value && Math.abs(Math.log10(Math.abs(value))) > 4 ? value.toExponential(1) : number(+value.toPrecision(3)));

export function curvePanel() {
  const [title, present, plot] = [h("h2"), h("strong.numeric"), h(".learn-curve")];
  const element = h("section.card.learn-progress", h(".heading", title, present), plot);
  let lesson;

  function load(loaded) {
    lesson = loaded;
    const { steps, figures } = lesson.progress;
    const [names, series] = [Object.keys(figures), Object.values(figures)];
    const measure = MEASURES[names[0]] ?? "error";
    fill(title, t(`learn.measure.${measure}`));
    element.hidden = !steps.length;
    if (element.hidden) return;

    const { low, high, share } = verticalScale(series.flat().filter((value) => value != null), measure);
    const lines = () => series.map((values, index) => {
      const count = values.findLastIndex((value) => value != null) + 1;
      const kept = [...values.keys()].slice(0, count).filter((at) => at % Math.ceil(count / MOST_POINTS) === 0 || at === count - 1);
      const points = kept.map((at) => [(100 * steps[at]) / (lesson.steps || 1), 100 - 100 * share(values[at])]);
      const stroke = lesson.frame.picture.curves ? trainerColour(index) : "var(--ink)";
      const dots = steps.length <= FEW && svg("path.dots", { d: points.map((point) => `M${point}h0`).join(""), stroke });
      return [svg("polyline", { points: points.join(" "), stroke }), dots];
    });
    const layer = (name) => h(`.${name}`, svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true }, lines()));
    const end = lesson.width ? t("learn.axis_flip", { flip: lesson.steps }) : t("learn.axis_epoch", { epoch: steps.length });
    fill(plot, layer("ahead"), layer("behind"), h(".now"), h("span.high", brief(high)), h("span.low", brief(low)), h("span.end", end));
  }

  function show({ step }) {
    const { steps, figures } = lesson.progress;
    const [series, latest] = [Object.values(figures), steps.findLastIndex((at) => at <= step)];
    plot.style.setProperty("--done", step / (lesson.steps || 1));
    fill(present, series.length === 1 && latest >= 0 && brief(series[0][latest]));
  }
  return { element, load, show };
}

/** Errors that span powers of ten get a log scale. */
function verticalScale(values, measure) {
  const [least, high] = [Math.min(...values), Math.max(...values)];
  const isLog = measure === "error" && least > 0 && high > 50 * least;
  const [low, there] = [isLog || measure === "energy" ? least : 0, isLog ? Math.log : Number];
  return { low, high, share: (value) => (there(value) - there(low)) / (there(high) - there(low) || 1) };
}
