// What was read: the text, a box on each digit, and for the chosen one what the network saw and how sure it is.

import { badge, card, meter } from "../shell/boxes.js";
import { button } from "../shell/controls.js";
import { fill, h, svg, uniqueId } from "../shell/dom.js";
import { empty, toast } from "../shell/states.js";
import { number, percent, t } from "../shell/words.js";

const MOST_BARS = 10;
const LONG_TEXT = 12;

const answerOf = ({ digit, sure }) => `${digit}${sure ? "" : "?"}`;
const share = (chance) => percent(Math.floor(100 * chance) / 100); // Rounding up would claim certainty.

/**
 * Returns the `element`, `say(...children)` and `show(reading, overlay, { unit, first })`, which draws the boxes on an
 * SVG `overlay` where a pixel of the screen is about one `unit`, and opens the `first` digit (-1 for the last).
 */
export function readingPanel() {
  const body = h(".stack.digits-reading");
  const text = h("output.digits-text", { "aria-label": t("digits.reading") });
  const copy = button(t("digits.copy"), {
    kind: "small",
    onclick: async () => (await navigator.clipboard.writeText(text.textContent), toast(t("digits.copied"))),
  });
  const answer = h(".digits-answer", text, copy);

  function say(...children) {
    answer.hidden = true;
    text.textContent = "";
    fill(body, children);
  }

  function show({ text: words, digits }, overlay, { unit = 1, first = 0 } = {}) {
    const placeInBox = (at) => at - 1 - digits.findLastIndex(({ box }, other) => other < at && String(box) !== String(digits[at].box));
    const boxes = digits.map((digit, at) => boxOf(digit, unit, placeInBox(at), () => choose(at)));
    fill(overlay, boxes);
    if (!digits.length) return say(empty({ title: t("digits.none"), text: t("digits.none.text") }));
    const [name, details] = [uniqueId(), h(".stack")];
    const radios = digits.map((_, at) => h("input.unseen", { type: "radio", name, onchange: () => choose(at) }));
    const chips = digits.map((digit, at) =>
      h("label.digits-chip", { class: !digit.sure && "unsure" }, radios[at], h("strong.clip", answerOf(digit)), h("small", share(digit.confidence))));

    function choose(chosen) {
      radios[chosen].checked = true;
      boxes.forEach((box, at) => box.classList.toggle("chosen", at === chosen));
      fill(details, detailsOf(digits[chosen]));
      strip.scrollTop = chips[chosen].offsetTop - strip.clientHeight / 3;
    }
    const strip = h(".digits-chips", { role: "radiogroup", "aria-label": t("digits.each") }, chips);
    answer.hidden = false;
    text.textContent = words;
    text.classList.toggle("long", words.length > LONG_TEXT || words.includes("\n"));
    fill(body, strip, details);
    choose((first + digits.length) % digits.length);
  }

  return { element: card({ class: "digits-panel" }, answer, body), show, say };
}

/** The digits of a cell share its box, so each tag has its `place` along the top. */
function boxOf(digit, unit, place, onclick) {
  const [left, top, right, bottom] = digit.box.map((side, at) => side / unit + (at < 2 ? -5 : 5));
  const [answer, tall] = [answerOf(digit), Math.min(Math.max((bottom - top) / 2.5, 11), 22)];
  const [x, y] = [left + place * tall, Math.max(top - tall, 0)];
  return svg("g.digits-box", { class: !digit.sure && "unsure", transform: `scale(${unit})`, onclick },
    svg("rect", { x: left, y: top, width: right - left, height: bottom - top, rx: 3 }),
    svg("rect.tag", { x, y, width: tall * (0.4 + 0.5 * answer.length), height: tall, rx: 3 }),
    svg("text", { x: x + 0.2 * tall, y: y + 0.78 * tall, "font-size": 0.75 * tall }, answer));
}

function detailsOf({ view, chances, bits, sure }) {
  const classic = bits.length > 0;
  const seen = h(".stack.tight", h("h3", t(classic ? "digits.grid" : "digits.seen")), pictureOf(view, classic),
    !sure && h("div", badge(t("digits.unsure"), "warning")));
  return [h(".digits-details", seen, h(".stack.tight", h("h3", t("digits.confidence")), barsOf(chances))), classic && bitsOf(bits)];
}

function pictureOf(view, ruled) {
  const levels = atob(view);
  const side = Math.sqrt(levels.length);
  const pixels = new ImageData(side, side);
  for (let at = 0; at < levels.length; at++) pixels.data.set([255, 255, 255, levels.charCodeAt(at)], 4 * at);
  const canvas = h("canvas", { width: side, height: side });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return h(".digits-view", { class: ruled && "ruled", style: { "--cells": side } }, canvas);
}

function barsOf(chances) {
  const likeliest = chances.toSorted(([, a], [, b]) => b - a).slice(0, MOST_BARS);
  return h(".digits-bars", chances.filter((pair) => likeliest.includes(pair)).map((pair) =>
    h("div", { class: pair === likeliest[0] && "best" },
      h("span.clip", pair[0]), meter(pair[1]), h("span.numeric", share(pair[1])))));
}

function bitsOf(bits) {
  const cells = bits.map((output, at) =>
    h("div", { class: output > 0.5 && "on" }, h("small", `× ${2 ** (bits.length - 1 - at)}`), h("strong", output > 0.5 ? "1" : "0"), h("small.numeric", number(output, 2))));
  return h(".stack.tight", h("h3", t("digits.bits")), h(".digits-bits", cells));
}
