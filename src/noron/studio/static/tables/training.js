// A training as it runs: its progress, and every network's learning curve as it grows.

import { get, latest } from "../shell/api.js";
import { card, heading } from "../shell/boxes.js";
import { chart } from "../shell/chart.js";
import { button } from "../shell/controls.js";
import { fill, h } from "../shell/dom.js";
import { isActive, jobsOf, progress } from "../shell/jobs.js";
import { go, href } from "../shell/router.js";
import { notice } from "../shell/states.js";
import { colour } from "../shell/theme.js";
import { t } from "../shell/words.js";
import { steps } from "./navigation.js";

/** A notice for each training that has not ended, with the way back to it. */
export async function runningTrainings() {
  const watch = ({ id }) => button(t("tables.training.watch"), { kind: "small", href: href("tables/training", { job: id }) });
  return (await jobsOf("tables.train")).filter(isActive).map((job) => notice(t("tables.training.running", job.about), "info", watch(job)));
}

export async function trainingPage(root, { job: id }, signal) {
  const job = await get(`jobs/${id}`);
  const openModel = ({ result }) => go("tables/model", { id: result.id }, { replace: true });
  if (signal.aborted) return;
  if (job.status === "done") return openModel(job);

  const picture = chart({ label: t("tables.chart.curves"), height: 400 });
  let [curves, seen] = [[], 0];
  const draw = latest(() => picture.draw(figure(curves)));
  function onupdate({ points }) {
    if (points.length === seen) return;
    [curves, seen] = [gathered(points), points.length];
    draw();
  }
  addEventListener("themechange", draw, { signal });
  const label = () => (curves.length ? t("tables.training.network", { count: curves.length }) : t("tables.training.preparing"));
  const { element, ended } = progress(job, { label, signal, onupdate });
  const status = h(".tables-status", element);
  const top = (state) => heading({ title: t(`tables.training.title.${state}`, job.about), text: job.about.name });
  const [title, live] = [top("running"), h(".stack.tight", picture, h("p.muted.small", t("tables.training.text")))];
  fill(root, steps("model", job.about), title, card({}, status, live));

  function interrupted(state, message, tone) {
    title.replaceWith(top(state));
    live.hidden = !curves.length;
    fill(status, notice(message, tone, button(t("tables.training.back"), { kind: "primary small", href: href("tables/table", { id: job.about.table }) })));
  }
  await ended.then(
    (job) => (job.status === "done" ? openModel(job) : interrupted("stopped", t("tables.training.stopped"), "info")),
    (error) => interrupted("failed", error.message, "danger"),
  );
}

/** Each network's points, the one that grew last at the end. One that starts again is another network. */
function gathered(points) {
  const [curves, byName] = [new Set(), new Map()];
  for (const [name, ...point] of points) {
    if (!(byName.get(name)?.at(-1)[0] < point[0])) byName.set(name, []);
    const curve = byName.get(name);
    curve.push(point);
    curves.delete(curve);
    curves.add(curve);
  }
  return [...curves];
}

function figure(curves) {
  function lines(some, error, token, more) {
    const joined = (at) => some.flatMap((curve) => [...curve.map((point) => point[at] ?? null), null]);
    return { x: joined(0), y: joined(error), mode: "lines", hoverinfo: "skip", line: { color: colour(token), width: 2.5 }, ...more };
  }
  const [earlier, newest, faded] = [curves.slice(0, -1), curves.slice(-1), { opacity: 0.16, showlegend: false }];
  const axis = (text) => ({ title: { text, font: { size: 12 } }, gridcolor: colour("rule"), zeroline: false, fixedrange: true });
  return {
    data: [
      lines(earlier, 1, "negative", faded),
      lines(earlier, 2, "accent", faded),
      lines(newest, 1, "negative", { name: t("tables.training.learned") }),
      lines(newest, 2, "accent", { name: t("tables.training.held-out") }),
    ],
    layout: {
      margin: { l: 60, r: 16, t: 32, b: 48 },
      showlegend: true,
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
      xaxis: axis(t("tables.training.epoch")),
      yaxis: { ...axis(t("tables.training.error")), rangemode: "tozero" },
    },
  };
}
