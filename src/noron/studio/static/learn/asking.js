// What Learn asks the server. A run is named by its lesson and the values in the page's address.

import { get, post } from "../shell/api.js";

export const THE_END = 9_999_999;

function naming(name, params) {
  const given = Object.entries(params).filter(([, value]) => value != null);
  return { name, address: String(new URLSearchParams(given)) };
}

export const askTitles = () => get("learn/lessons");
export const askLesson = (name, params) => post("learn/lesson", naming(name, params));
export const askFrames = (name, params, steps) => post("learn/frames", { ...naming(name, params), steps });
