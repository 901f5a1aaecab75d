// A page of predictions: who, what and why come first, and the rest of the user's columns follow.

import { get } from "../shell/api.js";
import { meter } from "../shell/boxes.js";
import { fill, h } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { notice } from "../shell/states.js";
import { cellText, dataTable } from "../shell/table.js";
import { number, percent, t } from "../shell/words.js";
import { quantity } from "./scores.js";

export const NOTES = "noron_notes";
const [ROW, REASONS] = [" row", " reasons"]; // No column of a table has a name that starts with a space.

export function predictionTable(path, { naming, own, numbered }, view, { score, onsort }) {
  const { target, outcome, end, top } = view;
  const level = (value) => (outcome == null ? quantity(value, score) : cellText(value));
  const predicted = `${target}_predicted`;
  const detail = outcome == null ? `${target}_low` : `${target}_probability_${outcome}`;
  const headings = new Map([
    ...(numbered && !naming.length ? [[ROW, t("tables.predictions.row")]] : []),
    [predicted, t("tables.predictions.prediction")],
    [detail, outcome == null ? t("tables.predictions.range") : t("tables.predictions.chance", { outcome })],
    [REASONS, h("span.tables-why", t("tables.predictions.why"))],
  ]);
  const names = [...naming, ...headings.keys(), ...own.filter((name) => !naming.includes(name))];

  const remarked = h("div", { hidden: true });

  async function load(paging) {
    const { columns, rows, total, numbers, reasons, remarks } = await get(`${path}/rows`, { target, outcome, end, top, ...paging });
    fill(remarked, remarks.length > 0 && notice(remarks.join(" "))).hidden = !remarks.length;
    const places = new Map(columns.map(({ name }, at) => [name, at]));
    function arranged(row, at) {
      const of = (name) => row[places.get(name)];
      const made = new Map([
        [ROW, numbers[at]],
        [predicted, h("strong", level(of(predicted)))],
        [detail, outcome == null ? `${level(of(detail))} – ${level(of(`${target}_high`))}` : chance(of(detail))],
        [REASONS, why(reasons[at], of(NOTES), outcome)],
      ]);
      return names.map((name) => made.get(name) ?? of(name));
    }
    const column = (name) => ({ name, numeric: !headings.has(name) && columns[places.get(name)].numeric, fixed: !places.has(name) });
    return { columns: names.map(column), rows: rows.map(arranged), total };
  }

  return h(".tables-predictions.stack", remarked, dataTable({
    label: t("tables.step.predictions"),
    load,
    sort: view.sort,
    descending: view.descending,
    header: ({ name }) => headings.get(name),
    cell: (value) => (value instanceof Node ? value : null),
    onsort,
  }));
}

/** Rounding would make a certainty of a near one. */
function chance(share) {
  const words = share < 0.01 ? `<${percent(0.01)}` : share > 0.99 ? `>${percent(0.99)}` : percent(share);
  return h(".tables-chance", meter(share), words);
}

function why(reasons, note, outcome) {
  function reason({ column, value, change }) {
    const size = outcome == null ? number(Math.abs(change)) : t("tables.predictions.points", { count: Math.round(100 * Math.abs(change)) });
    const way = change > 0 ? "raises" : "lowers";
    const effect = t(`tables.predictions.way.${way}`, { size });
    return h("span.tables-reason", { class: way, title: effect },
      icon("up"), h("span.muted", `${column}:`), h("b.clip", typeof value === "number" ? number(value) : value ?? t("tables.predictions.blank")), h("span.unseen", effect));
  }
  const telling = reasons.filter(({ change }) => Math.abs(change) >= (outcome == null ? Number.MIN_VALUE : 0.005));
  return h("div", h(".tables-reasons", telling.map(reason)), note && h("p.tables-note.small", icon("alert"), h("span", note)));
}
