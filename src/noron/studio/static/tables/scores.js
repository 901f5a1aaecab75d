// How good a model is, beside the baselines: three figures, a verdict, and what to be careful of.

import { card, tile } from "../shell/boxes.js";
import { disclosure } from "../shell/controls.js";
import { h } from "../shell/dom.js";
import { notice } from "../shell/states.js";
import { number, percent, t } from "../shell/words.js";

const NOTICES = { good: "good", fair: "info", poor: "danger" };

/** A quantity, to the decimals that give the model's typical miss three digits. */
export function quantity(value, { rmse }) {
  return typeof value === "number" ? number(value, Math.min(Math.max(2 - Math.floor(Math.log10(rmse)), 0), 20)) : value;
}

/** The measures of the network or of a baseline as text, the chief one first. */
export function figures(scores, rival) {
  const score = scores[rival];
  if (!score) return {};
  if (score.task === "regression") {
    const { rmse, rmse_interval, mae, r2 } = score;
    const miss = (value) => quantity(value, scores.network);
    return { rmse: miss(rmse), range: rmse_interval.map(miss).join(" – "), mae: miss(mae), r2: number(r2, 3) };
  }
  const { accuracy, accuracy_interval, log_loss, auc } = score;
  return { accuracy: percent(accuracy, 1), range: accuracy_interval.map((end) => percent(end, 1)).join(" – "), log_loss: number(log_loss, 3), auc: number(auc, 3) };
}

export function scoreCard({ split, cautions }, target) {
  const { scores } = target;
  const tested = t("tables.scores.tested", { count: scores.rows, split });
  return card({ title: t("tables.scores.title"), text: t("tables.scores.tested-on", { tested }) },
    h(".tables-tiles", tiles(target)),
    notice(scores.verdict, NOTICES[target.tone]),
    target.steps && stepScores(target.steps),
    cautions.map(({ text, mild }) => notice(text, mild ? "info" : "warning")),
    disclosure(t("tables.scores.all"), allFigures(scores)));
}

function tiles({ name, scores, usual, outcomes }) {
  const [low, high] = (scores.network.accuracy_interval ?? []).map((end) => percent(end));
  const outlook = outcomes ? t("tables.scores.expect", { low, high }) : t("tables.scores.units", { name });
  const notes = { network: outlook, linear: t("tables.scores.linear"), trivial: t("tables.scores.always", { usual: quantity(usual, scores.network) }) };
  return Object.keys(notes).filter((rival) => scores[rival]).map((rival) => {
    const value = outcomes ? percent(scores[rival].accuracy) : figures(scores, rival).mae;
    return tile(value, t(`tables.scores.${outcomes ? "right" : "off"}.${rival}`), notes[rival], { accent: rival === "network" });
  });
}

/** A history's scores beside "the same as last time", which is the rival that matters there. */
function stepScores({ heading, rows: [head, ...rows] }) {
  const line = (tag, cells) => h("tr", cells.map((text) => h(`${tag}.numeric`, { scope: tag === "th" && "col" }, text)));
  return h(".stack.tight.tables-step-scores", h("p.muted.small", heading),
    h(".scroller", { tabindex: 0 }, h("table.table", h("thead", line("th", head)), h("tbody", rows.map((row) => line("td", row))))));
}

function allFigures(scores) {
  const head = Object.keys(figures(scores, "network")).map((measure) => h("th.numeric", { scope: "col" }, t(`tables.measure.${measure}`)));
  const row = (rival) =>
    scores[rival] && h("tr", h("th", { scope: "row" }, t(`tables.rival.${rival}`)), Object.values(figures(scores, rival)).map((text) => h("td.numeric", text)));
  const recall = Object.entries(scores.recall ?? {}).map(([label, share]) => `${label} ${percent(share)}`).join(" · ");
  return [
    h(".scroller", h("table.table", h("thead", h("tr", h("th"), head)), h("tbody", ["network", "linear", "trivial"].map(row)))),
    recall && h("p.muted.small", t("tables.scores.recall", { recall })),
  ];
}
