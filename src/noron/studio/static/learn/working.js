// The worked lines of the present step, and at the end how the run went.

import { button } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { empty, notice } from "../shell/states.js";
import { t } from "../shell/words.js";
import { hasDiverged } from "./transport.js";

const SUCCESSES = ["separated", "goal", "recalled"];
const LINES_IN_PLAY = 24; // A large network has hundreds, too many to lay out for every frame.

export function workingPanel(player, { onshowall }) {
  const [where, ending] = [h("span.muted.small.numeric"), h("div")];
  const body = h(".learn-working", { tabindex: 0, role: "region", "aria-label": t("learn.working") });
  const showAll = button(t("learn.show_all"), { kind: "quiet small", onclick: onshowall });
  let lesson, frame, chosen;

  function draw() {
    const { step, working } = frame;
    const tone = hasDiverged(lesson) ? "warning" : SUCCESSES.includes(lesson.outcome) ? "good" : "info";
    ending.hidden = step < lesson.steps;
    fill(ending, !ending.hidden && notice(lesson.ending, tone));
    fill(where, working?.heading);
    if (!working) return fill(body, lesson.steps > 0 && empty({ icon: "play", title: t("learn.ready"), text: t("learn.keys") }));
    const lines = working.lines.filter(({ neuron }) => !chosen || !neuron || neuron === chosen);
    fill(body, h("dl", lines.slice(0, player.playing ? LINES_IN_PLAY : Infinity).map(row)));
  }
  player.addEventListener("toggle", draw);

  return {
    element: h("section.card.learn-sums", h(".heading", h("h2", t("learn.working")), h(".row", showAll, where)), ending, body),
    load: (loaded) => (lesson = loaded),
    show(shown) {
      frame = shown;
      draw();
    },
    choose(neuron) {
      [chosen, showAll.hidden] = [neuron, !neuron];
      if (frame) draw();
    },
  };
}

/** What follows a line's last equals sign is its result. */
function row({ label, neuron, text }) {
  const result = text.lastIndexOf("= ");
  const arithmetic = result < 0 ? text : [text.slice(0, result), h("b", text.slice(result))];
  return h("div", h("dt", result !== 0 && [label, " ", h("b", neuron)]), h("dd", arithmetic));
}
