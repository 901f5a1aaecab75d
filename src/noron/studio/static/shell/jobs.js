// Following the server's long work.

import { failure, get, post } from "./api.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { percent, t } from "./words.js";

const PAUSES = [100, 400, 1000, 2000, 4000]; // Milliseconds before each new try.

export const isActive = (job) => job.status === "waiting" || job.status === "running";

/** The jobs of a kind, newest first. A view finds its own again by their `about`. */
export const jobsOf = (kind) => get("jobs", { kind });

/** A request that is dropped says nothing of the job, so only a lasting silence counts as a failure. */
async function insist(ask) {
  for (const pause of PAUSES) {
    try {
      return await ask();
    } catch (error) {
      if (!error.unanswered) throw error;
    }
    await new Promise((wake) => setTimeout(wake, pause));
  }
  return ask();
}

/**
 * Return a job once it is done or stopped, or throw its failure. Meanwhile `onupdate` is given the job, with all its
 * points so far. Once `signal` is aborted the job goes on unwatched, and the promise never settles.
 */
async function follow({ id }, { signal, onupdate }) {
  let job = { points: [] };
  do {
    const news = await insist(() => get(`jobs/${id}`, { after: job.points.length }));
    if (signal?.aborted) return new Promise(() => {});
    job = { ...news, points: job.points.concat(news.points) };
    onupdate(job);
  } while (isActive(job));
  if (job.failure) throw failure(job.failure);
  return job;
}

/** Follow a job with a bar and a Stop button. Returns the `element`, and `ended`, which is the promise of `follow`. */
export function progress(job, { label, signal, onupdate }) {
  const [words, share, bar] = [h("span.clip"), h("span.muted.numeric"), h("div")];
  const meter = h(".meter", { role: "progressbar" }, bar);
  const stop = button(t("shell.stop"), { icon: "stop", onclick: () => post(`jobs/${job.id}/stop`) });

  function show(job) {
    const doing = typeof label === "function" ? label(job) : label;
    meter.ariaLabel = words.textContent = job.stopping ? t("shell.stopping") : job.status === "waiting" ? t("shell.waiting") : doing;
    share.textContent = job.share ? percent(job.share) : "";
    meter.ariaValueNow = Math.round(100 * job.share);
    bar.style.width = `${100 * job.share}%`;
  }
  show(job);
  const ended = follow(job, { signal, onupdate: (job) => (show(job), onupdate?.(job)) });
  return { element: h(".progress", h(".row.spread", words, share), meter, stop), ended };
}
