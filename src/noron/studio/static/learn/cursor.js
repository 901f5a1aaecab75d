// Picking a place on a square, by pointer or by keys.

import { ARROWS, h } from "../shell/dom.js";

/** Where a pointer is in an element, as shares of its width and height. */
export function pointerShares(event, element) {
  const box = element.getBoundingClientRect();
  const share = (offset, size) => Math.max(0, Math.min(offset / size, 0.9999));
  return [share(event.clientX - box.left, box.width), share(event.clientY - box.top, box.height)];
}

/** Let the arrow keys move over a square element of `cells()` places a side, and Enter pick one as a click would. */
export function addCursor(element, { label, cells, onpick }) {
  const mark = element.appendChild(h(".learn-cursor"));
  let place = [0.5, 0.5];

  function move(by) {
    const side = cells();
    place = place.map((share, axis) => (Math.max(0, Math.min(Math.floor(share * side) + by[axis], side - 1)) + 0.5) / side);
    Object.assign(mark.style, { left: `${100 * place[0]}%`, top: `${100 * place[1]}%`, width: `${100 / side}%` });
  }
  Object.assign(element, { tabIndex: 0, role: "application", ariaLabel: label, onfocus: () => move([0, 0]) });
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter") onpick(place);
    else if (ARROWS[event.key]) move(ARROWS[event.key]);
    else return;
    event.preventDefault();
  });
  // Without the focus, keys after a click go to the player.
  element.addEventListener("mousedown", (event) => {
    event.preventDefault();
    document.activeElement.blur();
  });
}
