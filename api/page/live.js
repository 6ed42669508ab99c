// The moving picture. Frames are drawn a little ahead of the sound, and each is shown when the
// sound reaches it. The sound never waits: a slow server gets smaller frames, and then gaps.
import { isRefusal } from './api.js';
import { blame } from './controls.js';
import { say } from './dom.js';
import { Scope } from './scope.js';
import { screenValues, showFrame } from './screen.js';
import { frameRate } from './settings.js';
import { coalesce, pause } from './timing.js';

const MOST_FPS = 60;
const LEAST_LEAD = 0.15; // seconds by which drawing runs ahead, and so by which a control lags
const MOST_LEAD = 0.8;
const LEAST_PIECE = 0.05;
const LEAST_SHARPNESS = 0.4;
const RETRY_MS = 1000;

/** Runs from its making until stop(). */
export class Live {
  /**
   * @param {import('./clip.js').Clip} clip
   * @param {import('./settings.js').Settings} settings
   * @param {() => number} now the time in the clip that is being heard
   */
  constructor(clip, settings, now) {
    this.clip = clip;
    this.settings = settings;
    this.now = now;
    this.scope = new Scope(clip);
    this.running = true;
    /** @type {{seconds: number, png: Blob}[]} */
    this.frames = [];
    this.fed = -1; // the sample that follows the last one sent
    this.heard = 0;
    this.lead = LEAST_LEAD;
    this.sharpness = 1;
    this.asked = '';
    this.draw();
    this.show();
  }

  stop() {
    this.running = false;
  }

  async draw() {
    const close = () => this.scope.close();
    addEventListener('pagehide', close);
    while (this.running) {
      try {
        await this.tune();
        await this.feed();
      } catch (error) {
        if (this.running) blame('picture-error', error);
        close();
        this.asked = '';
        await pause(RETRY_MS);
      }
    }
    close();
    removeEventListener('pagehide', close);
  }

  async tune() {
    const values = screenValues(this.settings, this.sharpness);
    values.fps = Math.min(Math.round(frameRate(values.fps)), MOST_FPS);
    if (JSON.stringify(values) === this.asked) return;
    this.asked = JSON.stringify(values);
    try {
      say('picture-note', (await this.scope.tune(values)).join('\n'));
      blame('picture-error', null);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      blame('picture-error', error);
    }
  }

  async feed() {
    const { rate } = this.clip.format;
    const now = this.now();
    const wentBack = now < this.heard - LEAST_PIECE;
    this.heard = now;
    if (wentBack) this.frames = [];
    if (wentBack || this.fed < now * rate) this.fed = Math.floor((now + this.lead - 2 * LEAST_PIECE) * rate);
    const end = Math.min(Math.floor((now + this.lead) * rate), this.clip.samples);
    const piece = (end - this.fed) / rate;
    if (!this.scope.path || piece <= (end < this.clip.samples ? LEAST_PIECE : 0)) {
      await pause(10);
      return;
    }
    const began = performance.now();
    const frames = await this.scope.feed(this.fed, end);
    this.frames.push(...frames);
    this.fed = end;
    this.adapt((performance.now() - began) / 1000, piece);
  }

  /** @param {number} took seconds @param {number} piece the seconds of audio that were drawn in them */
  adapt(took, piece) {
    this.lead = Math.max(LEAST_LEAD, Math.min(0.7 * this.lead + 0.3 * (3 * took), MOST_LEAD));
    // The cost goes with the area. A short delay is the network's, and the lead takes care of it.
    const bearable = Math.max(0.9 * piece, MOST_LEAD / 4);
    const change = took > bearable ? Math.sqrt((0.8 * bearable) / took) : took < piece / 2 ? 1.02 : 1;
    this.sharpness = Math.max(LEAST_SHARPNESS, Math.min(change * this.sharpness, 1));
  }

  async show() {
    const showDue = coalesce(async () => {
      const now = this.now();
      const due = this.frames.filter(({ seconds }) => seconds <= now);
      this.frames = this.frames.slice(due.length);
      if (due.length) await showFrame(due[due.length - 1].png, () => this.running);
    });
    while (this.running) {
      await new Promise(requestAnimationFrame);
      showDue();
    }
  }
}
