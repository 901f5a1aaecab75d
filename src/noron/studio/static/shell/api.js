// Asking the server. A failure is an Error whose message is fit to show.

import { language, t } from "./words.js";

export function queryString(params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value != null)));
  return query && `?${query}`;
}

const url = (path, params) => `api/${path}${queryString(params)}`;
export const get = (path, params) => ask(url(path, params));
export const getFile = async (path) => (await answer(url(path))).blob();
export const remove = (path) => ask(url(path), { method: "DELETE" });

/** Send JSON, or a file as it is. */
export function post(path, body = {}, params = {}) {
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  return ask(url(path, params), { method: "POST", headers, body: isFile ? body : JSON.stringify(body) });
}

/** Keep a file in the studio's folder, and return its `id` and `name`. */
export const upload = (file) => post("uploads", file, { name: file.name });

/** Like `upload`, but a file that holds no table is refused. */
export async function uploadTable(file) {
  const sheet = await get(`tables/sheets/${(await upload(file)).id}`);
  if (sheet.refused) throw failure({ error: sheet.problem });
  return sheet;
}

/**
 * Wrap an async function for input that changes faster than it is answered. One call runs at a time, and of those
 * made meanwhile only the last follows it. The promise of a call that was overtaken never settles.
 */
export function latest(work) {
  let [newest, running] = [0, Promise.resolve()];
  return (...values) => {
    const turn = ++newest;
    const result = running.then(() => (turn === newest ? work(...values) : null));
    running = result.catch(() => {});
    return running.then(() => (turn === newest ? result : new Promise(() => {})));
  };
}

export const failure = ({ error, ...details }) => Object.assign(new Error(error ?? t("shell.fault")), details);
export const unreachable = () => failure({ error: t("shell.unreachable"), unanswered: true });

const ask = async (...request) => (await answer(...request)).json().catch(() => Promise.reject(unreachable()));

async function answer(address, options = {}) {
  const headers = { ...options.headers, "Accept-Language": language() }; // The server words its answers in it.
  const response = await fetch(address, { ...options, headers }).catch(() => Promise.reject(unreachable()));
  if (response.status === 403) localStorage.stranded = location.hash; // For stranded.js, in a tab of the new start.
  if (!response.ok) throw failure({ ...(await response.json().catch(() => ({}))), status: response.status });
  return response;
}
