// A made-up row, answered as it is typed. The prediction comes first, and its reasons follow.

import { get, latest, post } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { button } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { awaiting, empty, failed } from "../shell/states.js";
import { t } from "../shell/words.js";
import { forecastView } from "./forecast.js";
import { formField } from "./form-field.js";
import { reasonsView } from "./reasons.js";

const FIRST_FIELDS = 12;
const MORE_FIELDS = 36;

export function whatIfPanel({ model, target }) {
  const path = `explain/models/${model}`;
  const asker = (what) => latest((row) => post(`${path}/${what}`, row, { target }));
  return awaiting(async () => panel(await get(`${path}/form`, { target }), `what-if ${model}`, asker("forecast"), asker("reasons")));
}

// What was typed may be about a real person, so it is kept for this tab of the browser, and not in the address.
function panel({ target, fields }, memory, askForecast, askReasons) {
  const typical = new Map(fields.map((field) => [field.name, field.typical]));
  const typed = new Map(JSON.parse(sessionStorage[memory] ?? "[]").filter(([name]) => typical.has(name)));
  const [trouble, forecast, reasons] = [h("div", { hidden: true }), forecastView(target), reasonsView(target, answer)];
  const reset = button(t("explain.form.reset"), { icon: "reset", kind: "quiet small", onclick: () => (typed.clear(), form.reset(), void answer()) });
  const form = fieldList(fields, typed, (name, text) => {
    if (text === typical.get(name)) typed.delete(name);
    else typed.set(name, text);
    answer();
  });

  async function answer() {
    const row = { typed: Object.fromEntries(typed), outcome: reasons.outcome() };
    sessionStorage[memory] = JSON.stringify([...typed]);
    reset.ariaDisabled = typed.size ? null : "true";
    reasons.element.ariaBusy = "true";
    try {
      const found = await askForecast(row);
      const entries = new Map(Object.entries(found.entries));
      trouble.hidden = true;
      forecast.show(found);
      form.remark(entries);
      const valueOf = (name) => (entries.has(name) ? entries.get(name).plainly : typical.get(name));
      reasons.show(await askReasons(row), valueOf);
      reasons.element.ariaBusy = null;
    } catch (error) {
      fill(trouble, failed(error, answer)).hidden = false;
    }
  }

  answer();
  return h(".what-if",
    card({ title: t("explain.form.title"), actions: reset, class: "what-if-form" }, h("p.muted", t("explain.form.text")), form.element),
    card({ class: "what-if-answer" }, trouble, forecast.element, reasons.element));
}

/** The first few fields, those that were changed, and any others on request. */
function fieldList(fields, typed, oninput) {
  const [grid, made] = [h(".what-if-fields"), new Map()];
  const count = h("span.muted.small.numeric", { role: "status" });
  const more = button(t("explain.more"), { kind: "small", onclick: showMore });
  const search = h("input", { type: "search", "aria-label": t("explain.form.find"), placeholder: t("explain.form.find"), oninput: draw });
  let shown = FIRST_FIELDS;

  function controlFor(field) {
    if (!made.has(field.name)) made.set(field.name, formField(field, typed, (text) => oninput(field.name, text)));
    return made.get(field.name).element;
  }

  function draw() {
    const matching = fields.filter(({ name }) => unaccented(name).includes(unaccented(search.value.trim())));
    const listed = matching.filter(({ name }, place) => place < shown || typed.has(name));
    fill(grid, listed.length ? listed.map(controlFor) : empty({ title: t("explain.form.no-match") }));
    count.textContent = t("explain.form.count", { shown: listed.length, total: fields.length });
    more.hidden = listed.length === matching.length;
  }

  function showMore() {
    shown += MORE_FIELDS;
    draw();
    grid.children[shown - MORE_FIELDS].querySelector("input, select").focus({ preventScroll: true });
  }

  draw();
  return {
    element: h(".stack", fields.length > FIRST_FIELDS ? [search, grid, h(".row.spread", count, more)] : grid),
    remark: (entries) => made.forEach((field, name) => field.remark(entries.get(name))),
    reset: () => (made.clear(), draw()),
  };
}

const unaccented = (text) => text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "").replaceAll("đ", "d");
