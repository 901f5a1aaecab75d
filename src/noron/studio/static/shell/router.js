// A view's state lives in the address, as #/part/step/step?name=value.

import { queryString } from "./api.js";

export function route() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/);
  const [part, ...steps] = path.split("/").filter(Boolean);
  return { part, path: steps, params: Object.fromEntries(new URLSearchParams(query)) };
}

export const href = (path, params) => `#/${path}${queryString(params)}`;

/** Open another view. With `replace`, Back skips the present one. */
export function go(path, params, { replace = false } = {}) {
  if (location.hash === href(path, params)) dispatchEvent(new Event("hashchange"));
  else location[replace ? "replace" : "assign"](href(path, params));
}

// A new address is announced a moment after it is set. Until then the old view is still up, and must not write to it.
let shown = location.hash;
addEventListener("hashchange", () => (shown = location.hash));

/** Add a place to the history, for a view that shows it by itself. */
export function enter(path) {
  history.pushState(null, "", href(path));
  shown = location.hash;
  dispatchEvent(new Event("remember"));
}

/** Change some of the address's values, and leave the view as it is. A null removes one. */
export function remember(changes) {
  if (location.hash !== shown) return;
  const { part = "tables", path, params } = route();
  history.replaceState(null, "", href([part, ...path].join("/"), { ...params, ...changes }));
  shown = location.hash;
  dispatchEvent(new Event("remember"));
}
