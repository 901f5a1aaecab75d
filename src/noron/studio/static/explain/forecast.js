// The what-if form's prediction: the classes' probabilities, or a quantity and its interval.

import { meter } from "../shell/boxes.js";
import { fill, h } from "../shell/dom.js";
import { percent, t } from "../shell/words.js";
import { amount } from "./amounts.js";

const MOST_CLASSES = 5;

export function forecastView(target) {
  const [headline, figures] = [h("strong.clip", { role: "status" }, "…"), h(".stack.tight")];
  const element = h(".forecast", h("span.clip.muted", t("explain.forecast.title", { target: target.name })), headline, figures);

  function show(forecast) {
    const [words, parts] = (target.classes ? chances : interval)(forecast, target);
    if (headline.textContent !== words) headline.textContent = headline.title = words;
    fill(figures, parts);
  }
  return { element, show };
}

/** A few classes keep their places, so that only their bars move. */
function chances({ probabilities }, { classes }) {
  const likeliest = classes.toSorted((one, other) => probabilities[other] - probabilities[one]);
  const line = (label) =>
    h(".forecast-class", { class: label === likeliest[0] && "likeliest" },
      h("span.clip", { title: label }, label),
      meter(probabilities[label]),
      h("span.numeric", percent(probabilities[label], 1)));
  return [likeliest[0], (classes.length > MOST_CLASSES ? likeliest.slice(0, MOST_CLASSES) : classes).map(line)];
}

function interval({ value, interval: [low, high] }, target) {
  const [least, greatest] = target.extremes;
  const along = (point) => `${Math.min(100, Math.max(0, (100 * (point - least)) / (greatest - least || 1)))}%`;
  return [amount(value, target), [
    h("span.small.numeric", t("explain.forecast.interval", { low: amount(low, target), high: amount(high, target) })),
    h(".forecast-interval", { style: { "--low": along(low), "--value": along(value), "--high": along(high) } }),
    h(".row.spread.small.muted", { "aria-hidden": true }, target.extremes.map((end) => h("span", amount(end, { ...target, spread: null })))),
  ]];
}
