// One palette for sign, everywhere: blue is positive and orange negative. A third class is green.

import { colour, isDark } from "../shell/theme.js";

export const TONES = ["negative", "positive", "good"];

export const signColour = (value) => (value < 0 ? "var(--negative)" : "var(--positive)");

/** From 0 to 1, so that weights of any size can be told apart. */
export const strength = (value) => Math.abs(value) / (1 + Math.abs(value));

export const tint = (value, share) => `color-mix(in srgb, ${signColour(value)} ${Math.round(100 * share)}%, var(--sunken))`;

const channels = new Map();

function channelsOf(tone) {
  const key = `${tone} ${isDark()}`;
  if (!channels.has(key)) channels.set(key, colour(tone).match(/\d+/g).slice(0, 3).map(Number));
  return channels.get(key);
}

/** Give a canvas a pixel for each place in some square fields. Either one is signed, or each is a class's lead. */
export function shade(canvas, fields, opacity) {
  const side = fields[0].length;
  if (canvas.width !== side) canvas.width = canvas.height = side;
  const [image, tones] = [new ImageData(side, side), TONES.map(channelsOf)];
  for (let row = 0, at = 0; row < side; row++) {
    for (let column = 0; column < side; column++) {
      let leader = 0;
      for (let index = 1; index < fields.length; index++) if (fields[index][row][column] > 0) leader = index;
      const value = fields[leader][row][column];
      for (const channel of tones[fields.length > 1 ? leader : Number(value > 0)]) image.data[at++] = channel;
      image.data[at++] = 255 * opacity(Math.abs(value));
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}
