// Play, step and reset, by button and by key, and the timeline.

import { badge } from "../shell/boxes.js";
import { button, select } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { icon } from "../shell/icons.js";
import { t } from "../shell/words.js";
import { SPEEDS } from "./player.js";

export const hasDiverged = (lesson) => lesson.outcome.endsWith("diverged");

export function transport(player, signal) {
  const orders = {
    " ": () => (player.playing ? player.pause() : player.play()),
    ArrowRight: () => player.goTo(player.step + 1),
    ArrowLeft: () => player.goTo(player.step - 1),
    e: () => player.finishEpoch(),
    r: () => player.goTo(0),
  };
  const control = (key, label, looks) =>
    button(label, { ...looks, "aria-keyshortcuts": key.trim() || "Space", onclick: () => void orders[key]() });
  const play = control(" ", t("learn.play"), { kind: "primary learn-play", icon: "play" });
  const epoch = control("e", "", {});
  const timeline = h("input", { type: "range", min: 0, "aria-label": t("learn.timeline"), oninput: () => player.goTo(+timeline.value) });
  const [position, ending] = [h("span.numeric"), h("span", { role: "status" })];
  const speeds = Object.keys(SPEEDS).map((speed) => [speed, t(`learn.speed.${speed}`)]);
  const element = h(".card.learn-transport",
    h(".row",
      control("r", t("learn.reset"), { kind: "icon-only", icon: "reset" }),
      control("ArrowLeft", t("learn.back"), { kind: "icon-only", icon: "left" }),
      play,
      control("ArrowRight", t("learn.step"), { icon: "step" }),
      epoch),
    h(".learn-timeline", h(".row.spread.small", position, ending), timeline),
    select(speeds, player.speed, (speed) => player.setSpeed(speed), { "aria-label": t("learn.speed") }));

  player.addEventListener("toggle", () => {
    fill(play, icon(player.playing ? "pause" : "play"), t(player.playing ? "learn.pause" : "learn.play"));
  });

  // A click leaves the focus on a control, but only one that is being worked by keyboard keeps the keys.
  let byPointer = false;
  addEventListener("pointerdown", () => (byPointer = true), { signal, capture: true });
  addEventListener("keydown", (event) => {
    const order = orders[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (!order) byPointer = false;
    if (!order || (!byPointer && isTaken(event))) return;
    if (byPointer) event.target.blur();
    event.preventDefault();
    event.stopPropagation();
    order();
  }, { signal, capture: true });

  return {
    element,
    load(lesson) {
      timeline.max = lesson.steps;
      play.disabled = timeline.disabled = !lesson.steps;
      fill(epoch, t(lesson.width ? "learn.sweep" : "learn.epoch"));
    },
    show({ step }) {
      const { lesson, isAtEnd } = player;
      timeline.value = step;
      fill(position, t("learn.position", { step, steps: lesson.steps }));
      fill(ending, isAtEnd && (hasDiverged(lesson) ? badge(t("learn.diverged"), "warning") : badge(t("learn.finished"))));
    },
  };
}

/** Whether the focused control has its own use for the key. */
function isTaken({ target, key }) {
  if (target.matches("select")) return true;
  return key === " " ? target.matches("button") : key.startsWith("Arrow") && target.matches('input, [role="application"]');
}
