// The moving picture. Short pieces of the video are rendered a little ahead of the sound, and each
// frame is shown when the sound reaches it. The sound never waits: a slow server gets smaller
// frames, and then gaps.
import { request } from '../api.js';
import { frameRate } from '../form/settings.js';
import { coalesce, pause } from '../timing.js';
import { excerpt } from './excerpt.js';
import { fadeAt, report, screenValues, showFrame } from './screen.js';
import { readFrames } from './tar.js';

const LEAST_PIECE = 0.25; // seconds; a control lags by about two pieces
const MOST_PIECE = 2;
const PIECE_OF_WAIT = 3; // so that starting a piece is a small part of drawing it
const JUMP = 0.1; // back in time, which is more than a clock's jitter
const LEAST_SHARPNESS = 0.3;
const MOST_FPS = 60;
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
        await this.drawPiece();
      } catch (error) {
        if (this.running) report(error);
        await pause(RETRY_MS);
      }
    }
  }

  async drawPiece() {
    const { settings } = this;
    const now = this.now();
    if (now < this.heard - JUMP) Object.assign(this, { frames: [], drawn: 0 });
    this.heard = now;
    const fps = Math.min(frameRate(settings.resolved.fps), MOST_FPS);
    const piece = Math.max(LEAST_PIECE, Math.min(PIECE_OF_WAIT * this.wait, MOST_PIECE));
    const frame = Math.round(Math.max(this.drawn, now + this.wait) * fps);
    const left = Math.floor((settings.files.sound?.clip?.seconds ?? 0) * fps) - frame;
    const count = Math.min(Math.max(Math.round(piece * fps), 2), left);
    if (!settings.order || count < 2 || this.drawn > now + piece) {
      await pause(15);
      return;
    }

    const began = performance.now();
    /** @type {import('../api.js').Values} */
    const slowed = fps < MOST_FPS ? {} : { fps };
    const values = { ...screenValues(settings, this.sharpness), ...slowed };
    const { body } = await excerpt(settings.files, values, { ...settings.resolved, ...slowed }, { frame, count });
    const answer = await request('v1/render', { method: 'POST', body });
    this.wait = 0.6 * this.wait + 0.4 * Math.min((performance.now() - began) / 1000, MOST_PIECE);
    let number = frame;
    await readFrames(answer, (png) => this.frames.push({ seconds: number++ / fps, png }));
    this.drawn = (frame + count) / fps;
    if (this.running && settings.order) report(null);

    // The cost goes with the area.
    const load = (performance.now() - began) / 1000 / (count / fps);
    const change = load > 0.9 ? Math.sqrt(0.75 / load) : load < 0.6 ? 1.05 : 1;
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
