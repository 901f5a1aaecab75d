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
import { draft, note, openDraft, scriptsCard } from "./scripts.js";
import { storeCards } from "./store.js";
import { example } from "./syntax.js";

export async function mount(root, { signal }) {
  let [store, [lastRun]] = await Promise.all([get("query/store"), jobsOf("query")]);
  await openDraft(example(store.models));
  const [output, side] = [h("div", noResults()), h(".stack.loose")];
  const scripts = scriptsCard((text) => editor.show(text));
  const runButton = button(t("query.run"), { icon: "play", kind: "primary", onclick: () => void run(), "aria-keyshortcuts": "Control+Enter" });
  const editor = makeEditor(draft.text, {
    onchange: scripts.change,
    onselect: (hasSelection) => (runButton.lastChild.textContent = t(hasSelection ? "query.run-selection" : "query.run")),
    onrun: () => runButton.click(),
  });
  const exampleButton = button(t("query.example"), { kind: "quiet", onclick: () => scripts.open(example(store.models)) });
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
      note({ run: lastRun.id });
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
    if (error?.line && draft.run === job.id) editor.mark(error);
    await refresh().catch((error) => toast(error.message, "danger"));
    return error;
  }

  fill(side, storeCards(store, editor, refresh));
  const bar = h(".query-bar.row", runButton, h("span.muted.small", t("query.hint")), exampleButton);
  fill(root, heading({ title: t("shell.part.query"), text: t("query.text") }),
    h(".with-side.query", h(".stack.loose", h("section.card.query-card", editor.element, bar), output),
      h("aside.query-side.stack.loose", scripts.element, side)));
  if (lastRun) watch(lastRun);
}
