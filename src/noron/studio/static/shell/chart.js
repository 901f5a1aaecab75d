// noron's Plotly figures, in the page's theme and words.

import { h } from "./dom.js";
import { failed } from "./states.js";
import { colour, isDark } from "./theme.js";
import { language, t } from "./words.js";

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
    const onerror = () => ((plotly = null), reject(new Error(t("shell.unreachable"))));
    document.head.append(h("script", { src: "plotly.js", onload: () => resolve(window.Plotly), onerror }));
  });
  return plotly;
}

/** Escape what Plotly would obey in users' text. */
export const literal = (text) => String(text).replace(/[&<>$]|%(?=\{)/g, (sign) => `&#${sign.charCodeAt(0)};`);
const unescaped = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

/**
 * An element with a method `draw(figure, wording)`, which may be called as often as the data change.
 * In `wording`, `title`, `x` and `y` replace the titles (an empty `title` removes it), `words` maps any other whole
 * text to its replacement, and `layout` is laid over the figure's.
 */
export function chart({ label, height = 380 }) {
  const element = h(".chart", { role: "img", "aria-label": label, style: { "--height": `${height}px` } });
  let [current, width] = [null, 0];

  async function render() {
    if (!current) return;
    const Plotly = await loadPlotly().catch((error) => element.replaceChildren(failed(error)));
    await new Promise(requestAnimationFrame);
    if (!Plotly || !element.clientWidth) return void (width = 0);
    const { data, layout } = dressed(...current);
    width = element.clientWidth;
    await Plotly.react(element, data, { ...layout, width, height: parseInt(element.style.getPropertyValue("--height")) }, CONFIG);
    element.dataset.drawn = "";
  }
  element.render = render;
  new ResizeObserver(() => element.clientWidth !== width && render()).observe(element);

  element.draw = (figure, wording = {}) => {
    current = [figure, wording];
    element.style.setProperty("--height", `${wording.layout?.height ?? figure.layout?.height ?? height}px`);
    // The page writes the title, since Plotly would neither wrap it nor keep a long legend off it.
    element.dataset.title = wording.title ?? unescaped(figure.layout?.title?.text ?? "");
    return render();
  };
  loadPlotly().catch(() => {});
  return element;
}

function dressed(figure, { x, y, words = {}, layout: overlay = {} }) {
  const dark = isDark() && { ...DARK_COLOURS, ...Object.fromEntries(Object.entries(DARK_TOKENS).map(([light, token]) => [light, colour(token)])) };
  const swap = (table, text) => (table && Object.hasOwn(table, text) ? table[text] : text);

  function copy(value, key) {
    if (typeof value === "string") return /color|diverging|sequential/.test(key) ? swap(dark, value) : /text|name/.test(key) ? swap(words, value) : value;
    if (Array.isArray(value)) return value.map((item) => copy(item, key));
    if (value?.constructor !== Object) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, copy(item, name)]));
  }

  const titled = (text) => (text == null ? {} : { title: { text } });
  const page = {
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    separators: language() === "vi" ? ",." : ".,",
    font: { family: getComputedStyle(document.body).fontFamily, color: "#1f2933" },
    title: { text: "" },
    margin: { t: 32 },
    dragmode: false, // A finger that drags across a chart means to scroll.
    ...(x != null && { xaxis: titled(x) }),
    ...(y != null && { yaxis: titled(y) }),
  };
  return copy({ data: figure.data, layout: [page, overlay].reduce(merged, figure.layout ?? {}) });
}

function merged(under, over) {
  if (under?.constructor !== Object || over?.constructor !== Object) return over;
  return { ...under, ...Object.fromEntries(Object.entries(over).map(([name, value]) => [name, merged(under[name], value)])) };
}
