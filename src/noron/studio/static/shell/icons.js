import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const FRAME = "M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z";
const TRAY = "M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3";

const PATHS = {
  alert: `${ring(12, 12, 9)}M12 7.5v5.5M12 16.5v.01`,
  back: "M19 12H5M11 6l-6 6 6 6",
  chart: "M4 4v16h16M8 15l4-5 3 3 5-6",
  check: "M5 12.5l4.5 4.5L19 7",
  close: "M6 6l12 12M18 6L6 18",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  database: "M5 6c0-4 14-4 14 0s-14 4-14 0v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  download: `${TRAY}M12 4v11M7.5 10.5L12 15l4.5-4.5`,
  file: "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8l-5-5v5h5",
  forward: "M5 12h14M13 6l6 6-6 6",
  image: `${FRAME}M4 17l5-5 7 8M14 17l3-3 3 3${ring(15, 9, 1)}`,
  info: `${ring(12, 12, 9)}M12 11v5.5M12 7.5v.01`,
  left: "M15 5l-7 7 7 7",
  minus: "M5 12h14",
  moon: "M20 14.5A8.5 8.5 0 1 1 9.5 4a7 7 0 0 0 10.5 10.5z",
  network: `${ring(5.5, 6, 2.5)}${ring(5.5, 18, 2.5)}${ring(18, 12, 3)}M8 7.2l7 3.4M8 16.8l7-3.4`,
  pause: "M8.5 5v14M15.5 5v14",
  pen: "M4 20l1-4.5L16.5 4a2.4 2.4 0 0 1 3.5 3.5L8.5 19zM14.5 6l3.5 3.5",
  play: "M7 4.5v15l12-7.5z",
  plus: "M12 5v14M5 12h14",
  reset: "M4.5 14a8 8 0 1 0 1-6.5L4 9.5M4 4.5v5h5",
  right: "M9 5l7 7-7 7",
  step: "M6 5v14l9.5-7zM19 5v14",
  stop: "M6.5 6.5h11v11h-11z",
  sun: `${ring(12, 12, 4)}M12 2.5v2M12 19.5v2M2.5 12h2M19.5 12h2M5.3 5.3l1.4 1.4M17.3 17.3l1.4 1.4M5.3 18.7l1.4-1.4M17.3 6.7l1.4-1.4`,
  swap: "M4 8h15M15.5 4.5L19 8l-3.5 3.5M20 16H5M8.5 12.5L5 16l3.5 3.5",
  table: `${FRAME}M4 9.5h16M4 14.8h16M10 9.5V20`,
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  undo: "M8 5L4 9l4 4M4 9h10.5a5 5 0 0 1 0 10H10",
  up: "M12 19V5M6 11l6-6 6 6",
  upload: `${TRAY}M12 15V4M7.5 8.5L12 4l4.5 4.5`,
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
}
