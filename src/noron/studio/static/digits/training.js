// Choosing how to train, and watching the error fall.

import { post } from "../shell/api.js";
import { card } from "../shell/boxes.js";
import { button, field, segmented, select } from "../shell/controls.js";
import { liveCurves } from "../shell/curves.js";
import { fill, h } from "../shell/dom.js";
import { isActive, jobsOf, progress } from "../shell/jobs.js";
import { failed, notice } from "../shell/states.js";
import { t } from "../shell/words.js";
import { scoreOf } from "./kept.js";
import { isDigit } from "./labelling.js";
import { TRAINING, nameOf, useButton } from "./models.js";

const FEWEST_LABELS = { adapted: 1, symbols: 2, classic: 2 };
const RUN_TONES = { trial: "faint", final: "accent" };
const WHOLE = { min: 1, step: 1 };
const SETTINGS = {
  hidden: { ...WHOLE, required: true },
  rate: { min: 0, step: "any", required: true },
  goal: { min: 0, step: "any", required: true },
  epochs: WHOLE,
};

/** Returns the `element`, and `offer(samples)` to tell it what there is to learn from. */
export async function trainingCard({ settings, kept, signal }) {
  const [last] = await jobsOf(TRAINING);
  const plan = { kind: "adapted", synthetic: false, settings, ...JSON.parse(sessionStorage.plan ?? "{}") };
  const [about, needs, status, curve] = [h("p.muted"), h("span.muted.small"), h(".digits-status"), h("div")];
  const start = button(t("digits.start"), { icon: "play", kind: "primary", type: "submit" });
  const sources = [[false, t("digits.source.drawings")], [true, t("digits.source.synthetic")]];
  const classic = h(".fields",
    field(t("digits.source"), select(sources, plan.synthetic, (synthetic) => replan({ synthetic }))),
    Object.entries(SETTINGS).map(([name, limits]) => field(t(`digits.setting.${name}`),
      h("input", { type: "number", name, value: plan.settings[name], placeholder: !limits.required && t("digits.automatic"), ...limits }))));
  let [samples, busy] = [[], false];

  const isSynthetic = () => plan.kind === "classic" && plan.synthetic;

  function replan(changes) {
    const { kind } = Object.assign(plan, changes);
    const labels = samples.map(({ label }) => label).filter((label) => kind === "symbols" || isDigit(label));
    const ready = isSynthetic() || new Set(labels).size >= FEWEST_LABELS[kind];
    about.textContent = t(`digits.way.${kind}.text`);
    needs.textContent = isSynthetic() ? "" : ready ? t("digits.from", { count: labels.length }) : t(`digits.way.${kind}.needs`);
    classic.hidden = kind !== "classic";
    for (const input of classic.querySelectorAll("input")) input.disabled = classic.hidden;
    start.ariaDisabled = ready && !busy ? null : "true";
  }

  function onsubmit(event) {
    event.preventDefault();
    if (start.ariaDisabled) return;
    const typed = [...new FormData(event.target)].filter(([name, value]) => name in SETTINGS && value);
    const chosen = { ...settings, ...Object.fromEntries(typed.map(([name, value]) => [name, Number(value)])) };
    const wanted = { kind: plan.kind, synthetic: isSynthetic(), settings: chosen };
    sessionStorage.plan = JSON.stringify(wanted);
    watch(post("digits/train", wanted), { reveal: true });
  }

  async function watch(starting, { reveal = false } = {}) {
    busy = true;
    replan();
    try {
      const job = await starting;
      const errors = errorChart(job.about.plan.kind === "classic", signal);
      const bar = progress(job, { label: t("digits.training"), signal, onupdate: errors.update });
      fill(status, bar.element);
      fill(curve, errors.element);
      if (reveal) curve.scrollIntoView({ block: "nearest", behavior: "smooth" });
      const { result } = await bar.ended;
      await kept.refresh();
      fill(status, result ? outcome(result) : notice(t("digits.stopped")));
    } catch (error) {
      fill(status, failed(error));
      fill(curve);
    }
    busy = false;
    replan();
  }

  // The last training is shown again after a reload, unless its recogniser has been deleted.
  kept.ondelete = () => busy || (fill(status), fill(curve));
  if (last && (isActive(last) || !last.result || kept.has(last.result.id))) watch(last);
  const ways = segmented(t("digits.way"), Object.keys(FEWEST_LABELS).map((kind) => [kind, t(`digits.way.${kind}`)]), plan.kind, (kind) => replan({ kind }));
  const form = h("form.stack", { onsubmit }, ways, about, classic, h(".row", start, needs));
  return { element: card({ title: t("digits.train.title"), class: "digits-training" }, form, status, curve), offer: (all) => ((samples = all), replan()) };
}

function errorChart(classic, signal) {
  const axes = { x: t(classic ? "digits.curve.epoch" : "digits.curve.round"), y: t(classic ? "digits.curve.rms" : "digits.curve.entropy") };
  const lines = (points) => Object.entries(RUN_TONES).map(([run, tone]) => {
    const own = points.filter((point) => point.run === run);
    return { name: t(`digits.run.${run}`), tone, x: own.map(({ step }) => step), y: own.map(({ error }) => error) };
  });
  return liveCurves({ label: t("digits.curve"), height: 280, ...axes, lines, signal });
}

function outcome(model) {
  const ending = model.ending && t(`digits.ending.${model.ending}`, { count: model.steps });
  const words = [t("digits.kept", { name: nameOf(model) }), ending, scoreOf(model)].filter(Boolean).join(" ");
  return notice(words, "good", useButton(model));
}
