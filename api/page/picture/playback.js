// The moving picture. Short pieces of the video are rendered a little ahead of the sound, and each
// frame is shown when the sound reaches it. The sound never waits: a slow server gets smaller
// frames, and then gaps.
import { request } from '../api.js';
import { frameRate } from '../form/settings.js';
import { coalesce, pause } from '../timing.js';
import { excerpt } from './excerpt.js';
import { fadeAt, report, screenValues, showFrame } from './screen.js';
import { readFrames } from './tar.js';

// In seconds. Starting a piece has its cost, so pieces grow. After a change they are short, for the next one.
const LEAST_PIECE = 0.3;
const MOST_PIECE = 2;
const JUMP = 0.1; // back in time, which is more than a clock's jitter
const LEAST_SHARPNESS = 0.3;
const MOST_FPS = 60;
const IDLE_MS = 15;
const RETRY_MS = 1000;

/** Runs from its making until stop(). */
export class Playback {
  /**
   * @param {import('../form/settings.js').Settings} settings
   * @param {() => number} now the time that is being heard
   */
  constructor(settings, now) {
    this.settings = settings;
    this.now = now;
    this.running = true;
    /** @type {{seconds: number, png: Blob}[]} */
    this.frames = [];
    this.drawn = 0; // the time up to which there are frames
    this.heard = 0;
    this.wait = 0.1; // from asking for a piece to its first frame
    this.piece = LEAST_PIECE;
    this.order = settings.order; // from which the last piece was drawn
    this.sharpness = 0.8;
    this.draw();
    this.show();
  }

  stop() {
    this.running = false;
  }

  async draw() {
    while (this.running) {
      try {
        const piece = this.nextPiece();
        await (piece ? this.drawPiece(piece) : pause(IDLE_MS));
      } catch (error) {
        if (this.running) report(error);
        await pause(RETRY_MS);
      }
    }
  }

  /** @returns {{frame: number, count: number, fps: number} | null} null while none is due */
  nextPiece() {
    const { order, resolved, files } = this.settings;
    const now = this.now();
    if (!order) return null;
    if (now < this.heard - JUMP) this.frames = [];
    if (now < this.heard - JUMP || order !== this.order) Object.assign(this, { order, drawn: 0, piece: LEAST_PIECE });
    this.heard = now;
    const fps = Math.min(frameRate(resolved.fps), MOST_FPS);
    const frame = Math.round(Math.max(this.drawn, now + this.wait) * fps);
    const left = Math.floor((files.sound?.clip?.seconds ?? 0) * fps) - frame;
    const count = Math.min(Math.max(Math.round(Math.max(this.piece, 2 * this.wait) * fps), 2), left);
    return count < 2 || this.drawn > now + this.wait + this.piece / 2 ? null : { frame, count, fps };
  }

  /** @param {{frame: number, count: number, fps: number}} piece */
  async drawPiece({ frame, count, fps }) {
    const { settings } = this;
    const began = performance.now();
    const elapsed = () => (performance.now() - began) / 1000;
    /** @type {import('../api.js').Values} */
    const slowed = fps < MOST_FPS ? {} : { fps };
    const values = { ...screenValues(settings, this.sharpness), ...slowed };
    const { body } = await excerpt(settings.files, values, { ...settings.resolved, ...slowed }, { frame, count });
    const answer = await request('v1/render', { method: 'POST', body });
    const wait = elapsed();
    let number = frame;
    this.frames = this.frames.filter(({ seconds }) => seconds < frame / fps);
    await readFrames(answer, (png) => this.frames.push({ seconds: number++ / fps, png }));
    this.drawn = (frame + count) / fps;
    if (this.running && settings.order) report(null);
    this.adapt(wait, (elapsed() - wait) / (count / fps));
  }

  /** @param {number} wait for the last piece @param {number} pace the seconds that each of its seconds then took */
  adapt(wait, pace) {
    this.wait = Math.min((this.wait + wait) / 2, MOST_PIECE);
    this.piece = Math.min(2 * this.piece, MOST_PIECE);
    // The cost goes with the area.
    const load = pace + wait / MOST_PIECE;
    const change = load > 0.9 ? Math.sqrt(0.75 / load) : load < 0.6 ? 1.15 : 1;
    this.sharpness = Math.max(LEAST_SHARPNESS, Math.min(change * this.sharpness, 1));
  }

  async show() {
    const showDue = coalesce(async () => {
      const now = this.now();
      const due = this.frames.filter(({ seconds }) => seconds <= now).pop();
      this.frames = this.frames.filter(({ seconds }) => seconds > now);
      if (due) await showFrame(due.png, () => this.running, fadeAt(this.settings, due.seconds));
    });
    while (this.running) {
      await new Promise(requestAnimationFrame);
      showDue();
    }
  }
}
