// The recognisers that the studio keeps, and which of them reads.

import { get, post } from "../shell/api.js";
import { button, select } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { isActive, jobsOf, progress } from "../shell/jobs.js";
import { go } from "../shell/router.js";
import { failed } from "../shell/states.js";
import { t } from "../shell/words.js";

export const TRAINING = "digits";

export const nameOf = ({ kind, synthetic, number }) => t(synthetic ? "digits.name.synthetic" : `digits.name.${kind}`, { number });

/** A training is chosen at its end only if it was started to be tried, and nothing else was chosen meanwhile. */
function choose(id) {
  localStorage.recogniser = id;
  delete sessionStorage.trying;
}

export const useButton = ({ id }) => button(t("digits.use"), { kind: "small", onclick: () => (choose(id), go("digits/draw")) });

/** The chosen recogniser's id, which is empty for the one that comes with noron. */
export const chosenOf = (models) => models.find(({ id }) => id === localStorage.recogniser)?.id ?? "";

/** A list to choose from, which offers to train a classic recogniser while there is none. Returns `element` and `id()`. */
export async function chooser({ signal, onchange }) {
  const [element, extra] = [h(".digits-chooser"), h("div")];
  let models = await get("digits/models");

  function show() {
    const choices = [["", t("digits.name.shipped")], ...models.map((model) => [model.id, nameOf(model)])];
    const list = select(choices, chosenOf(models), (id) => (choose(id), onchange()));
    fill(extra, !models.some(({ kind }) => kind === "classic") &&
      button(t("digits.try"), { icon: "network", kind: "quiet", title: t("digits.try.text"), onclick: start }));
    fill(element, h("label.row", h("span.muted", t("digits.recogniser")), list), extra);
    return list;
  }
  async function start() {
    const job = await post("digits/train", { kind: "classic", synthetic: true });
    sessionStorage.trying = job.id;
    watch(job);
  }

  async function watch(job) {
    const bar = progress(job, { label: t(job.about.plan.synthetic ? "digits.training.synthetic" : "digits.training"), signal });
    fill(extra, bar.element);
    try {
      const { result } = await bar.ended;
      if (result && job.id === sessionStorage.trying) choose(result.id);
      models = await get("digits/models");
      const focused = extra.contains(document.activeElement) || document.activeElement === document.body;
      const list = show();
      if (focused) list.focus({ preventScroll: true });
      onchange();
    } catch (error) {
      fill(extra, failed(error, show));
    }
  }

  show();
  const running = (await jobsOf(TRAINING)).find(isActive);
  if (running) watch(running);
  return { element, id: () => chosenOf(models) };
}
