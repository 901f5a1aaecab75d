// Saving a file that a job makes. Its bar floats over every view, and a reload finds it again.

import { getFile, post } from "./api.js";
import { h } from "./dom.js";
import { progress } from "./jobs.js";
import { toast } from "./states.js";
import { t } from "./words.js";

const MILLISECONDS_UNSEEN = 400; // Most files are ready before a bar could be read.

const awaited = () => JSON.parse(sessionStorage.downloads ?? "[]");
const keep = (jobs) => (sessionStorage.downloads = JSON.stringify(jobs));

export async function download(path, params, body) {
  const job = await post(path, body, params);
  keep([...awaited(), job]);
  await saveWhenMade(job);
}

/** A studio that was restarted has forgotten its jobs, which is no news. */
export function resumeDownloads() {
  for (const job of awaited()) saveWhenMade(job).catch((error) => error.status === 404 || toast(error.message, "danger"));
}

async function saveWhenMade(job) {
  const label = ({ doing }) => t(doing === "explaining" ? "shell.explaining" : "shell.writing", job.about);
  const { element, ended } = progress(job, { label });
  const floating = h(".floating", element);
  const timer = setTimeout(() => document.getElementById("toasts").append(floating), MILLISECONDS_UNSEEN);
  const forget = () => keep(awaited().filter(({ id }) => id !== job.id));
  try {
    if ((await ended).status === "done") save(await getFile(`jobs/${job.id}/file`), job.about.name);
    forget();
  } catch (error) {
    if (!error.unanswered) forget(); // A reload cuts the asking short, and is not the job's end.
    throw error;
  } finally {
    clearTimeout(timer);
    floating.remove();
  }
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
