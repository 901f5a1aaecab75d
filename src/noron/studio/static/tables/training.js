// A training as it runs: its progress, and every network's learning curve as it grows.

import { get } from "../shell/api.js";
import { card, heading } from "../shell/boxes.js";
import { button } from "../shell/controls.js";
import { liveCurves } from "../shell/curves.js";
import { fill, h } from "../shell/dom.js";
import { isActive, jobsOf, progress } from "../shell/jobs.js";
import { go, href } from "../shell/router.js";
import { notice } from "../shell/states.js";
import { t } from "../shell/words.js";
import { steps } from "./navigation.js";

const seen = (id) => `tables.seen.${id}`;

/** A notice for each training that goes on, or that failed unseen. It follows the training, and leads back to it. */
export async function trainingNotices(signal) {
  function told(job) {
    const open = (words) => button(words, { kind: "small", href: href("tables/training", { job: job.id }) });
    if (isActive(job)) return notice(t("tables.training.running", job.about), "info", open(t("tables.training.watch")));
    if (job.status === "done") return notice(t("tables.training.ready", job.about), "good", open(t("tables.start.open-model")));
    return notice(`${t(`tables.training.title.${job.status}`, job.about)} · ${job.about.name}`, "warning", open(t("tables.training.why")));
  }
  function following(job) {
    const element = h("div", told(job));
    // A failure is told by the job's last state, and a studio that has gone leaves nothing to tell.
    if (isActive(job)) progress(job, { signal, onupdate: (news) => isActive(news) || fill(element, told((job = news))) }).ended.catch(() => isActive(job) && element.remove());
    return element;
  }
  return (await jobsOf("tables.train")).filter((job) => isActive(job) || (job.status === "failed" && !sessionStorage[seen(job.id)])).map(following);
}

export async function trainingPage(root, { job: id }, signal) {
  const job = await get(`jobs/${id}`);
  const openModel = ({ result }) => go("tables/model", { id: result.id }, { replace: true });
  if (signal.aborted) return;
  if (job.status === "done") return openModel(job);

  let networks = 0;
  const axes = { x: t("tables.training.epoch"), y: t("tables.training.error") };
  const picture = liveCurves({ label: t("tables.chart.curves"), height: 400, ...axes, lines: (points) => lines(gathered(points)), signal });
  function onupdate(job) {
    networks = gathered(job.points).length;
    picture.update(job);
  }
  const label = () => (networks ? t("tables.training.network", { count: networks }) : t("tables.training.preparing"));
  const { element, ended } = progress(job, { label, signal, onupdate });
  const status = h(".tables-status", element);
  const top = (state) => heading({ title: t(`tables.training.title.${state}`, job.about), text: job.about.name });
  const [title, live] = [top("running"), h(".stack.tight", picture.element, h("p.muted.small", t("tables.training.text")))];
  fill(root, steps("model", job.about), title, card({}, status, live));

  function interrupted(state, message, tone) {
    sessionStorage[seen(id)] = true;
    title.replaceWith(top(state));
    live.hidden = !networks;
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

function lines(curves) {
  function line(some, error, tone, more) {
    const joined = (at) => some.flatMap((curve) => [...curve.map((point) => point[at] ?? null), null]);
    return { x: joined(0), y: joined(error), tone, hoverinfo: "skip", ...more };
  }
  const [earlier, newest, faded] = [curves.slice(0, -1), curves.slice(-1), { opacity: 0.16, showlegend: false }];
  return [
    line(earlier, 1, "negative", faded),
    line(earlier, 2, "accent", faded),
    line(newest, 1, "negative", { name: t("tables.training.learned") }),
    line(newest, 2, "accent", { name: t("tables.training.held-out") }),
  ];
}
