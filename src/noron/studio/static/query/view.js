// Query: write DMX, run it, and read what it gave.

import { get, post } from "../shell/api.js";
import { heading } from "../shell/boxes.js";
import { button } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { isActive, jobsOf } from "../shell/jobs.js";
import { failed, toast } from "../shell/states.js";
import { t } from "../shell/words.js";
import { editor as makeEditor } from "./editor.js";
import { noResults, results } from "./results.js";
import { storeCards } from "./store.js";
import { example } from "./syntax.js";

export async function mount(root, { signal }) {
  let [store, [lastRun]] = await Promise.all([get("query/store"), jobsOf("query")]);
  const [output, side] = [h("div", noResults()), h("aside.query-side.stack.loose")];
  const runButton = button(t("query.run"), { icon: "play", kind: "primary", onclick: () => void run(), "aria-keyshortcuts": "Control+Enter" });
  const editor = makeEditor(localStorage.script ?? example(store.models), {
    onchange: (text) => keep(text, null),
    onselect: (hasSelection) => (runButton.lastChild.textContent = t(hasSelection ? "query.run-selection" : "query.run")),
    onrun: () => runButton.click(),
  });
  const exampleButton = button(t("query.example"), { kind: "quiet", onclick: () => editor.replace(example(store.models)) });
  const setBusy = (busy) => (runButton.ariaDisabled = busy ? "true" : null);

  async function refresh() {
    const before = JSON.stringify(store);
    store = await get("query/store");
    if (JSON.stringify(store) !== before) fill(side, storeCards(store, editor, refresh)); // Or what is open would close.
  }

  async function run() {
    setBusy(true);
    editor.mark(null);
    try {
      lastRun = await post("query/runs", { script: editor.script() });
      keep(editor.text(), lastRun.id);
      if (!(await watch(lastRun))) output.scrollIntoView({ block: "nearest" });
    } catch (error) {
      fill(output, failed(error));
      setBusy(false);
    }
  }

  async function watch(job) {
    const onupdate = (news) => job === lastRun && setBusy(isActive(news) && !news.stopping);
    const { element, ended } = results(job, { signal, onupdate });
    fill(output, element);
    const error = await ended;
    if (job === lastRun) setBusy(false);
    if (error?.line && localStorage.scriptRun === job.id) editor.mark(error);
    await refresh().catch((error) => toast(error.message, "danger"));
    return error;
  }

  fill(side, storeCards(store, editor, refresh));
  const bar = h(".query-bar.row", runButton, h("span.muted.small", t("query.hint")), exampleButton);
  fill(root, heading({ title: t("shell.part.query"), text: t("query.text") }),
    h(".with-side.query", h(".stack.loose", h("section.card.query-card", editor.element, bar), output), side));
  if (lastRun) watch(lastRun);
}

/** Keep the text over a reload, and the id of its run for as long as an error's place in it stays true. */
function keep(text, run) {
  Object.assign(localStorage, { script: text, scriptRun: run });
}
