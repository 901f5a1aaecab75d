// Moving through a run: a step at a time, or playing from batches of frames that are fetched ahead.

import { latest } from "../shell/api.js";
import { toast } from "../shell/states.js";

const BATCH = 8;
const FRAME_TIME = 40;
// Networks change most at first, so each stride is a `growth` share of the steps so far. A short run lasts `seconds`.
export const SPEEDS = {
  slow: { growth: 0, seconds: Infinity },
  normal: { growth: 0.02, seconds: 10 },
  fast: { growth: 0.08, seconds: 2 },
};
const LONGEST_FRAME_TIME = 700;

export class Player extends EventTarget {
  speed = "normal";
  playing = false;
  #turn = 0; // Counts orders, so that frames fetched for an earlier one are dropped.

  constructor({ ask, show, signal }) {
    super();
    Object.assign(this, { ask, show, askLatest: latest(ask) });
    signal.addEventListener("abort", () => this.pause());
  }

  get isAtEnd() {
    return this.step > 0 && this.step === this.lesson.steps;
  }

  load(lesson) {
    this.lesson = lesson;
    this.#turn++;
    this.#present(lesson.frame);
    if (this.playing) this.#playOn();
  }

  async goTo(step) {
    this.pause();
    this.step = Math.max(0, Math.min(step, this.lesson.steps));
    const turn = this.#turn;
    const [frame] = await this.askLatest([this.step]).catch((error) => this.#fail(error));
    if (frame && turn === this.#turn) this.#present(frame);
  }

  finishEpoch() {
    return this.goTo(this.#epochEndAfter(this.step));
  }

  play() {
    if (this.isAtEnd) this.step = -1; // So that the first frame is the start.
    this.#setPlaying(true);
    this.#playOn();
  }

  pause() {
    this.#turn++;
    if (this.playing) this.#setPlaying(false);
  }

  setSpeed(speed) {
    this.speed = speed;
    if (this.playing) this.#playOn();
  }

  async #playOn() {
    const turn = ++this.#turn;
    const frameTime = Math.max(FRAME_TIME, Math.min((1000 * SPEEDS[this.speed].seconds) / this.lesson.steps, LONGEST_FRAME_TIME));
    let frames = await this.#batchAfter(this.step);
    while (frames.length && turn === this.#turn) {
      const coming = this.#batchAfter(frames.at(-1).step);
      for (const frame of frames) {
        if (turn !== this.#turn) return;
        const rest = new Promise((wake) => setTimeout(wake, frameTime));
        this.#present(frame);
        if (!this.isAtEnd) await rest;
      }
      frames = await coming;
    }
    if (turn === this.#turn) this.pause();
  }

  async #batchAfter(step) {
    const steps = [];
    while (steps.length < BATCH && step < this.lesson.steps) steps.push((step = this.#strideFrom(step)));
    return steps.length ? this.ask(steps).catch((error) => this.#fail(error)) : [];
  }

  /** Long strides end on whole epochs, which keeps the last few samples from shaking the picture. */
  #strideFrom(step) {
    const stride = Math.max(1, Math.round(step * SPEEDS[this.speed].growth));
    const isLong = stride > 1 && 2 * stride > this.lesson.epoch_ends[0];
    return isLong ? this.#epochEndAfter(step + stride - 1) : Math.min(step + stride, this.lesson.steps);
  }

  #epochEndAfter(step) {
    return this.lesson.epoch_ends.find((end) => end > step) ?? this.lesson.steps;
  }

  #present(frame) {
    [this.frame, this.step] = [frame, frame.step];
    this.show(frame);
  }

  #setPlaying(playing) {
    this.playing = playing;
    this.dispatchEvent(new Event("toggle"));
  }

  #fail(error) {
    toast(error.message, "danger");
    this.step = this.frame.step;
    return [];
  }
}
