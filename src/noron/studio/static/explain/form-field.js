// One column of the what-if form: the control that suits it, and a line that says how its text was read.

import { field, select, verbatim } from "../shell/controls.js";
import { h, uniqueId } from "../shell/dom.js";
import { t } from "../shell/words.js";

const LONG_LIST = 30;
const INPUT_TYPES = { number: "text", date: "date", moment: "datetime-local" };

/** Returns the `element`, and `remark(entry)` for what the server made of the text. Null is a blank. */
export function formField({ name, kind, typical, values, unit }, typed, oninput) {
  const text = typed.has(name) ? typed.get(name) : typical;
  const [control, companion] = (kind === "category" ? chooser : scale)({ name, kind, values, text }, oninput);
  const range = kind !== "category" && { least: values[0], greatest: values.at(-1) };
  const usual = range ? t("explain.form.range", range) : t("explain.form.values", { count: values.length });
  const element = field(unit ? `${name} (${unit})` : name, control, usual);
  element.classList.add(`takes-${kind}`);
  const note = element.lastChild;
  if (companion) note.before(companion);

  function remark(entry) {
    const reread = kind === "number" && entry?.plainly && entry.plainly !== control.value.trim();
    note.textContent = entry?.oddity ? t(`explain.odd.${entry.oddity}`, range || {}) : reread ? t("explain.form.read", { value: entry.plainly }) : usual;
    element.classList.toggle("changed", Boolean(entry));
    element.classList.toggle("odd", Boolean(entry?.oddity));
    control.ariaInvalid = entry?.oddity === "unreadable" ? "true" : null;
    if (range && document.activeElement !== companion) {
      companion.value = entry ? (entry.nearest ?? companion.value) : values.indexOf(typical);
    }
  }
  remark();
  return { element, remark };
}

function chooser({ values, text }, oninput) {
  if (values.length <= LONG_LIST) {
    const { compare } = new Intl.Collator(undefined, { numeric: true });
    return [select([...verbatim(values.toSorted(compare)), [null, t("explain.blank")]], text, oninput)];
  }
  const list = h("datalist", { id: uniqueId() }, values.map((value) => h("option", { value })));
  // The browser offers only what matches the text, so a click into the box selects it, to be typed over.
  const onfocus = ({ target }) => target.select();
  return [box({ list: list.id, value: text, onfocus }, oninput), list];
}

/** The slider's stops are quantiles, so it is finest where most rows lie. */
function scale({ name, kind, values, text }, oninput) {
  const written = (value) => (kind === "moment" && value ? (value.includes(":") ? value.replace(" ", "T") : `${value}T00:00`) : value);
  const inputmode = kind === "number" && !values[0].startsWith("-") && "decimal"; // That keypad may have no minus.
  const control = box({ type: INPUT_TYPES[kind], inputmode, step: kind === "moment" && 1, value: written(text) }, oninput);
  const slider = h("input", { type: "range", max: values.length - 1, "aria-label": t("explain.form.slider", { column: name }) });
  slider.oninput = () => {
    control.value = written((slider.ariaValueText = values[slider.value]));
    oninput(values[slider.value]);
  };
  return [control, slider];
}

function box(attributes, oninput) {
  const typing = ({ target }) => oninput(target.value || null);
  return h("input", { autocomplete: "off", spellcheck: "false", placeholder: t("explain.blank"), oninput: typing, ...attributes });
}
