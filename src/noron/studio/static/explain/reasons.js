// The what-if form's reasons: how each column leads from the average prediction to this row's.

import { select, verbatim } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { number, percent, t } from "../shell/words.js";
import { amount } from "./amounts.js";

const MOST_NAMED = 6;

/** For classes, `outcome()` is the one that the user asks about, or null for the likeliest. */
export function reasonsView(target, onchange) {
  let outcome = null;
  const choices = target.classes && [[null, t("explain.reasons.likeliest")], ...verbatim(target.classes)];
  const chooser = choices && select(choices, null, (label) => ((outcome = label), onchange()), { "aria-label": t("explain.reasons.outcome") });
  const lines = h(".reasons-lines");
  const element = h(".reasons.explain-answer", h(".row.spread", h("h3", t("explain.reasons.title")), chooser), lines);

  const level = (value) => (target.classes ? percent(value, 1) : amount(value, target));
  function size(part) {
    if (target.classes) return number(100 * part, 1);
    return target.kind === "date" ? t("explain.reasons.days", { days: number(part, 1) }) : amount(part, { ...target, unit: target.unit === "%" && "%" });
  }

  function show({ outcome: explained, baseline, contributions }, valueOf) {
    const parts = Object.entries(contributions).sort(([, one], [, other]) => Math.abs(other) - Math.abs(one));
    const total = (some) => some.reduce((sum, [, part]) => sum + part, 0);
    const rest = parts.length > MOST_NAMED + 1 ? parts.slice(MOST_NAMED) : [];
    const steps = parts.slice(0, parts.length - rest.length).map(([name, part]) => [[name, ": ", h("span.muted", valueOf(name) ?? t("explain.blank"))], part]);
    if (rest.length) steps.push([t("explain.reasons.others", { count: rest.length }), total(rest)]);
    const longest = Math.max(...steps.map(([, part]) => Math.abs(part))) || 1;

    const step = ([words, part]) => {
      const label = h("span.reasons-name", words);
      const bar = h(".reasons-bar", { class: part < 0 && "lowers", style: { "--size": Math.abs(part) / longest } });
      return h(".reasons-step", label, bar, h("span.numeric", `${part < 0 ? "−" : "+"}${size(Math.abs(part))}`));
    };
    const end = (words, value) => h(".reasons-end", h("span.clip", words), h("span.numeric", level(value)));
    fill(lines,
      end(explained == null ? t("explain.reasons.average") : t("explain.reasons.average-chance", { outcome: explained }), baseline),
      steps.map(step),
      end(t("explain.reasons.this"), baseline + total(parts)));
  }
  return { element, show, outcome: () => outcome };
}
