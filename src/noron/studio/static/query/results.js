// What a run gave: a line for each statement, and a table for each query.

import { get } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { button, disclosure } from "../shell/controls.js";
import { h } from "../shell/dom.js";
import { download } from "../shell/downloads.js";
import { icon } from "../shell/icons.js";
import { progress } from "../shell/jobs.js";
import { empty, notice } from "../shell/states.js";
import { columnTexts, dataTable } from "../shell/table.js";
import { t } from "../shell/words.js";

export const noResults = () => card({}, empty({ icon: "code", title: t("query.empty.title"), text: t("query.empty.text") }));

/** Show a run as it goes. Returns the `element`, and `ended`, a promise of the run's error, if it has one. */
export function results(job, { signal, onupdate }) {
  const outcomes = h(".stack");
  const bar = progress(job, {
    label: ({ doing }) => (doing ? `${doing}…` : t("query.running")),
    signal,
    onupdate(job) {
      for (const point of job.points.slice(outcomes.children.length)) outcomes.append(outcome(job, point, outcomes.children.length));
      onupdate(job);
    },
  });
  const ended = bar.ended.then(
    ({ status, points }) => {
      const remark = status === "stopped" ? t("query.stopped") : !points.length && t("query.nothing");
      bar.element.replaceWith(remark ? notice(remark) : "");
    },
    (error) => {
      bar.element.replaceWith(notice([
        h("p", error.reason ? t("query.error", { ...error }) : error.message),
        error.reason && h("p", t(outcomes.children.length ? "query.rest-not-run" : "query.none-run")),
      ], "danger"));
      return error;
    },
  );
  return { element: card({ class: "query-results" }, outcomes, bar.element), ended };
}

function outcome(job, { kind, line, notes, has_rows: hasRows }, place) {
  const path = `query/runs/${job.id}/${place}`;
  const title = t(`query.done.${kind}`);
  const summary = [h("strong", title), h("span.small", t("query.line", { line }))];
  let order;
  const save = hasRows && button(t("query.excel"), { icon: "download", kind: "small", onclick: () => download(`${path}/excel`, order) });
  const words = notes.length ? disclosure(summary, h(".muted.small", notes.map((note) => h("p", note)))) : h(".query-plain", summary);
  return h(".query-outcome.stack.tight", h(".query-done", icon("check"), words, save),
    hasRows && dataTable({ label: title, limit: 10, load: (paging) => get(path, paging), cell: nested, onsort: (chosen) => (order = chosen) }));
}

/** A cell may hold a table, as that of PredictHistogram does. */
function nested(rows) {
  if (!Array.isArray(rows) || rows[0]?.constructor !== Object) return null;
  const names = Object.keys(rows[0]);
  const texts = names.map((name) => columnTexts(rows.map((row) => row[name])));
  const cell = (tag, name, text) => h(tag, { class: typeof rows[0][name] === "number" && "numeric" }, text);
  return h("table.query-nested",
    h("tr", names.map((name) => cell("th", name, name))),
    rows.map((_, line) => h("tr", names.map((name, at) => cell("td", name, texts[at][line])))));
}
