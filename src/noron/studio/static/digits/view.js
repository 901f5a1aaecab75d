// Digits: draw them, photograph them, read a mark sheet, or teach a recogniser of your own.

import { heading } from "../shell/boxes.js";
import { segmented } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { enter } from "../shell/router.js";
import { awaiting } from "../shell/states.js";
import { t } from "../shell/words.js";
import { drawView } from "./draw.js";
import { marksView } from "./marks.js";
import { photoView } from "./photo.js";
import { teachView } from "./teach.js";

const VIEWS = { draw: drawView, photo: photoView, marks: marksView, teach: teachView };

export function mount(root, { path: [step], signal }) {
  const first = Object.hasOwn(VIEWS, step) ? step : "draw";
  const [about, place] = [h("span"), h("div")];
  let leaving;

  // The tabs stay in place, and so keep the focus.
  function show(name) {
    leaving?.abort();
    leaving = new AbortController();
    const shown = AbortSignal.any([signal, leaving.signal]);
    about.textContent = t(`digits.about.${name}`);
    fill(place, awaiting(() => VIEWS[name](shown)));
  }
  function open(name) {
    enter(`digits/${name}`);
    show(name);
  }

  const tabs = segmented(t("shell.part.digits"), Object.keys(VIEWS).map((name) => [name, t(`digits.tab.${name}`)]), first, open);
  show(first);
  fill(root, heading({ title: t("digits.title"), text: about, actions: tabs }), place);
}
