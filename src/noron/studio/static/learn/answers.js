// Where each sample stands against the boundary, for lessons with too many inputs to draw.

import { fill, h } from "../shell/dom.js";
import { number, t } from "../shell/words.js";
import { signColour, strength } from "./palette.js";

export function answers() {
  const element = h(".learn-answers");
  let lesson;

  function show({ picture, sample }) {
    fill(element, lesson.inputs.map((inputs, index) => {
      const [[target], [net], [output]] = [lesson.targets[index], picture.nets[index], picture.answers[index]];
      const bar = h("div", { class: net < 0 && "left", style: { width: `${50 * strength(net)}%`, background: signColour(net) } });
      return h(".learn-answer", { class: index + 1 === sample && "current" },
        h(".row.spread.small.numeric", h("span.muted", `(${inputs.map((value) => number(value)).join(t("learn.separator"))})`), t("learn.answer", { target, output })),
        h(".learn-track", { class: target > 0 ? "yes" : "no" }, bar));
    }));
  }
  return { element, load: (loaded) => (lesson = loaded), show };
}
