// The black drawing board. It is an SVG, and so is sharp at any size and density.

import { button } from "../shell/controls.js";
import { ARROWS, fill, h, svg, uniqueId } from "../shell/dom.js";
import { t } from "../shell/words.js";

const LEAST_MOVE = 2; // In the board's units, as is a key's step.
const KEY_STEP = 12;

/** Curves through the middles of a stroke's steps round off its corners. One point gives a dot. */
export function inkOf(stroke) {
  const curves = stroke.slice(1).map(([x, y], at) => `Q${stroke[at]} ${(stroke[at][0] + x) / 2},${(stroke[at][1] + y) / 2}`);
  return svg("path", { d: `M${stroke[0]}${curves.join("")}L${stroke.at(-1)}` });
}

/**
 * Returns the `element`, an `overlay` to draw boxes on, the Undo and Clear `buttons`, `strokes()` and `reset()`.
 * `onchange` is told whether the pen is still down.
 */
export function board({ width, height, hint, strokes = [], signal, onchange }) {
  const [ink, overlay, cursor] = [svg("g.digits-ink"), svg("g"), svg("circle.digits-cursor", { r: 9 })];
  const keys = h("p.digits-keys", { id: uniqueId() }, t("digits.board.keys"));
  const surface = svg("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": true }, overlay, ink, cursor);
  const invitation = h("p.digits-hint", hint);
  const element = h(".digits-board", { tabindex: 0, role: "application", "aria-label": t("digits.board"), "aria-describedby": keys.id },
    surface, invitation, keys);
  const buttons = [
    button(t("digits.undo"), { icon: "undo", title: "Ctrl+Z", onclick: undo }),
    button(t("digits.clear"), { icon: "close", onclick: () => (earlier.push(strokes), change([])) }),
  ];
  const earlier = strokes.map((_, count) => strokes.slice(0, count));
  let [pen, at] = [null, [width / 2, height / 4]]; // The pen is a pointer's id, or "keys".

  function show(next) {
    strokes = next;
    fill(ink, strokes.map(inkOf));
    invitation.hidden = strokes.length > 0;
    [buttons[0].ariaDisabled, buttons[1].ariaDisabled] = [earlier, strokes].map((list) => (list.length ? null : "true"));
  }
  function change(next, holder = null) {
    pen = holder;
    cursor.classList.toggle("down", pen === "keys");
    show(next);
    onchange(pen !== null);
  }
  function undo() {
    if (earlier.length) change(earlier.pop());
  }
  function reset() {
    earlier.length = 0;
    change([]);
  }
  function press(holder, point) {
    earlier.push(strokes);
    change([...strokes, [point]], holder);
  }
  function extend(points) {
    const stroke = strokes.at(-1);
    for (const [x, y] of points) if (Math.hypot(x - stroke.at(-1)[0], y - stroke.at(-1)[1]) >= LEAST_MOVE) stroke.push([x, y]);
    ink.lastChild.replaceWith(inkOf(stroke));
    onchange(true);
  }

  const within = (point) => point.map((value, axis) => Math.round(10 * Math.min(Math.max(value, 0), [width, height][axis])) / 10);
  function placeOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(surface.getScreenCTM().inverse());
    return within([x, y]);
  }
  function moveCursor([right, down]) {
    at = within([at[0] + KEY_STEP * right, at[1] + KEY_STEP * down]);
    cursor.setAttribute("transform", `translate(${at})`);
    if (pen === "keys") extend([at]);
  }

  element.onpointerdown = (event) => {
    // A second finger is ignored, but a stylus takes over from the palm that landed before it.
    if (event.button || (typeof pen === "number" && event.pointerType !== "pen")) return;
    if (typeof pen === "number") undo();
    element.classList.add("pointed");
    element.setPointerCapture(event.pointerId);
    press(event.pointerId, placeOf(event));
  };
  element.onpointermove = (event) => void (event.pointerId === pen && extend([...(event.getCoalescedEvents?.() ?? []), event].map(placeOf)));
  element.onpointerup = element.onpointercancel = ({ pointerId }) => void (pointerId === pen && change(strokes));
  element.onblur = () => void (pen === "keys" && change(strokes));
  element.onkeydown = (event) => {
    if (event.key in ARROWS) moveCursor(ARROWS[event.key]);
    else if (event.key !== " ") return;
    else if (pen === null) press("keys", at);
    else change(strokes);
    element.classList.remove("pointed");
    event.preventDefault();
  };
  addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:is([type=text], [type=number])");
    if (typing || event.shiftKey || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
    event.preventDefault();
    undo();
  }, { signal });

  show(strokes);
  moveCursor([0, 0]);
  return { element, overlay, buttons, reset, strokes: () => strokes };
}
