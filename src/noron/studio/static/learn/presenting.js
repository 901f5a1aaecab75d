// A lesson on the whole screen, for a projector. The style sheet lays it out at one size, which is zoomed to fit.

import { button } from "../shell/controls.js";
import { t } from "../shell/words.js";

const [WIDTH, HEIGHT] = [1280, 760];

/** It is the document that fills the screen, so that the next lesson does too. */
export function presentButton(root, signal) {
  function onclick({ detail: clicks }) {
    if (clicks) element.blur(); // So that Space then plays the lesson.
    return document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
  }
  const element = button("", { kind: "quiet small", onclick });
  function fit() {
    element.textContent = t(document.fullscreenElement ? "learn.leave" : "learn.present");
    root.style.setProperty("--fit", Math.min(innerWidth / WIDTH, innerHeight / HEIGHT));
  }
  for (const type of ["fullscreenchange", "resize"]) addEventListener(type, fit, { signal });
  fit();
  return document.fullscreenEnabled && element;
}
