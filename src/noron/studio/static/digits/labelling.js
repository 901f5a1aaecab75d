// Collecting labelled drawings. The board always asks for the symbol that has the fewest.

import { post, remove } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { button, field } from "../shell/controls.js";
import { fill, h, svg } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { toast } from "../shell/states.js";
import { offerUndo, withdrawUndo } from "../shell/undo.js";
import { t } from "../shell/words.js";
import { board, inkOf } from "./board.js";

const DIGITS = "0 1 2 3 4 5 6 7 8 9";

export const isDigit = (label) => /^\d$/.test(label);

/** `onchange` is given the samples, at first and whenever they change. */
export function labelling({ samples, signal, onchange }) {
  const [prompt, count, rows] = [h("span", { "aria-live": "polite" }), h("span"), h(".digits-rows")];
  const slate = board({ width: 400, height: 340, signal, onchange: () => (save.disabled = !slate.strokes().length) });
  const save = button(t("digits.save"), { icon: "check", kind: "primary", title: "Enter", disabled: true, onclick: add });
  const typed = h("input", { type: "text", value: localStorage.symbols ?? DIGITS, spellcheck: "false", oninput: retype });
  const removals = []; // Each is a list of samples. They are taken back one by one, the last first.
  let asked;

  const symbols = () => (typed.value.trim() || DIGITS).normalize().split(/\s+/);
  const samplesOf = (label) => samples.filter((sample) => sample.label === label);
  const rarest = () => symbols().toSorted((a, b) => samplesOf(a).length - samplesOf(b).length)[0];

  function retype() {
    localStorage.symbols = typed.value;
    show(rarest());
  }
  async function add() {
    samples.push(await post("digits/samples", { label: asked, strokes: slate.strokes() }));
    slate.reset();
    slate.element.focus({ preventScroll: true });
    show(rarest());
  }
  async function discard(unwanted) {
    const place = [...rows.querySelectorAll("button")].indexOf(document.activeElement);
    for (const sample of unwanted) {
      await remove(`digits/samples/${sample.id}`).catch((error) => error.status === 404 || Promise.reject(error));
      samples = samples.filter((other) => other !== sample);
    }
    removals.push(unwanted);
    offerLast();
    show(asked);
    const buttons = rows.querySelectorAll("button");
    buttons[Math.min(place, buttons.length - 1)]?.focus();
  }
  function offerLast() {
    const last = removals.at(-1);
    if (last && !signal.aborted) offerUndo(t("digits.removed", { symbol: last[0].label, count: last.length }), () => restore(last));
  }
  async function restore(removed) {
    for (; removed.length; removed.shift()) samples.push(await post("digits/samples", removed[0]));
    removals.splice(removals.indexOf(removed), 1);
    offerLast();
    show(asked);
  }

  function rowOf(label) {
    const own = samplesOf(label);
    const ask = () => (show(label), slate.element.focus());
    return h(".digits-row",
      h("button.digits-label.clip", { type: "button", "aria-pressed": label === asked, "aria-label": promptFor(label), onclick: ask }, label),
      h(".digits-samples", own.map((sample) => thumbnail(sample, () => discard([sample]).catch((error) => toast(error.message, "danger"))))),
      own.length > 1 && button(t("digits.remove.all", { symbol: label }), { icon: "trash", kind: "quiet small icon-only", onclick: () => discard(own) }));
  }
  function show(label) {
    asked = label;
    prompt.textContent = promptFor(label);
    count.textContent = samples.length ? t("digits.samples.count", { count: samples.length }) : t("digits.samples.none");
    fill(rows, [...new Set([...symbols(), ...samples.map((sample) => sample.label)])].map(rowOf));
    onchange(samples);
  }

  signal.addEventListener("abort", withdrawUndo);
  slate.element.addEventListener("keydown", ({ key }) => key === "Enter" && save.click());
  show(rarest());
  return h(".digits-labelling",
    card({ title: prompt, text: t("digits.save.text"), class: "digits-prompt" }, slate.element, h(".row", save, slate.buttons)),
    card({ title: t("digits.samples"), text: count }, rows, field(t("digits.symbols"), typed, t("digits.symbols.hint"))));
}

const promptFor = (symbol) => t(isDigit(symbol) ? "digits.ask.digit" : "digits.ask.symbol", { symbol });

function thumbnail({ label, strokes }, onclick) {
  const [xs, ys] = [0, 1].map((axis) => strokes.flat().map((point) => point[axis]));
  const [left, top, right, bottom] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  const side = 1.35 * Math.max(right - left, bottom - top, 1);
  const viewBox = `${(left + right - side) / 2} ${(top + bottom - side) / 2} ${side} ${side}`;
  const name = t("digits.remove.one", { symbol: label });
  return h("button.digits-sample", { type: "button", "aria-label": name, title: name, onclick },
    svg("svg.digits-ink", { viewBox, "aria-hidden": true }, strokes.map(inkOf)), icon("trash"));
}
