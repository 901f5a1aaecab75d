// noron's Plotly figures, in the page's theme.

import { unreachable } from "./api.js";
import { h } from "./dom.js";
import { failed } from "./states.js";
import { colour, isDark } from "./theme.js";
import { language } from "./words.js";

const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false };
// The colours of noron.charts.style, and the tokens or colours that replace them in the dark.
const DARK_TOKENS = {
  "#1f2933": "ink", "#5f6b7a": "muted", "#a9b2bd": "faint", "#e8ebef": "rule", "#f4f5f7": "sunken",
  "#2a6fb0": "accent", "#e07b28": "negative", "#edf2f9": "accent-soft", white: "surface",
  "#2f9e83": "series-3", "#b5508f": "series-4", "#7a68c2": "series-5", "#c9a227": "series-6", "#56b4e9": "series-7",
  "#8c5a3c": "series-8",
};
const DARK_COLOURS = { "#8fb8de": "#33608c", "#17497a": "#2f7bc9" };

addEventListener("themechange", () => document.querySelectorAll(".chart").forEach((element) => element.render?.()));

let plotly;

/** Plotly's script is large, so it is fetched when the first chart is made. */
function loadPlotly() {
  plotly ??= new Promise((resolve, reject) => {
    const onerror = () => ((plotly = null), reject(unreachable()));
    document.head.append(h("script", { src: "plotly.js", onload: () => resolve(window.Plotly), onerror }));
  });
  return plotly;
}

/** An element with a method `draw(figure)`, which may be called as often as the data change. Its card has the title. */
export function chart({ label, height = 380 }) {
  const element = h(".chart", { role: "img", "aria-label": label, style: { "--height": `${height}px` } });
  let [current, width] = [null, 0];

  async function render() {
    if (!current) return;
    const Plotly = await loadPlotly().catch((error) => element.replaceChildren(failed(error)));
    await new Promise(requestAnimationFrame);
    if (!Plotly || !element.clientWidth) return void (width = 0);
    const { data, layout } = dressed(current);
    width = element.clientWidth;
    await Plotly.react(element, data, { ...layout, width, height: parseInt(element.style.getPropertyValue("--height")) }, CONFIG);
    element.dataset.drawn = "";
  }
  element.render = render;
  new ResizeObserver(() => element.clientWidth !== width && render()).observe(element);

  element.draw = (figure) => {
    current = figure;
    element.style.setProperty("--height", `${figure.layout.height ?? height}px`);
    return render();
  };
  loadPlotly().catch(() => {});
  return element;
}

function dressed(figure) {
  const dark = isDark() && { ...DARK_COLOURS, ...Object.fromEntries(Object.entries(DARK_TOKENS).map(([light, token]) => [light, colour(token)])) };

  function copy(value, key) {
    if (typeof value === "string") return dark && /color|diverging|sequential/.test(key) && Object.hasOwn(dark, value) ? dark[value] : value;
    if (Array.isArray(value)) return value.map((item) => copy(item, key));
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, copy(item, name)]));
  }

  const page = {
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    separators: language() === "vi" ? ",." : ".,",
    font: { family: getComputedStyle(document.body).fontFamily, color: "#1f2933" },
    title: { text: "" },
    margin: { t: 32 },
    dragmode: false, // A finger that drags across a chart means to scroll.
  };
  return copy({ data: figure.data, layout: merged(figure.layout, page) });
}

function merged(under, over) {
  if (under?.constructor !== Object || over?.constructor !== Object) return over;
  return { ...under, ...Object.fromEntries(Object.entries(over).map(([name, value]) => [name, merged(under[name], value)])) };
}
