// A live scope on the server. Each piece of audio is answered with the frames that it completes,
// so every frame has a known time, and one connection is enough.
import { request } from './api.js';

/** @typedef {import('./api.js').Values} Values */

const TAR_BLOCK = 512;

/** @param {ArrayBuffer} tar @returns {Blob[]} */
function members(tar) {
  const found = [];
  for (let at = 0; at + TAR_BLOCK <= tar.byteLength; ) {
    const size = parseInt(new TextDecoder().decode(new Uint8Array(tar, at + 124, 12)), 8);
    if (!size) break;
    found.push(new Blob([new Uint8Array(tar, at + TAR_BLOCK, size)]));
    at += TAR_BLOCK * (1 + Math.ceil(size / TAR_BLOCK));
  }
  return found;
}

/** Holds one scope at most. Await each call before the next; only close() may come at any time. */
export class Scope {
  /** @param {import('./clip.js').Clip} clip */
  constructor(clip) {
    this.clip = clip;
    this.path = '';
    /** @type {Values} */
    this.values = {};
    this.samplesFed = 0;
  }

  /**
   * Opens the scope or changes it. A refusal leaves it as it was.
   * @param {Values} values
   * @returns {Promise<string[]>} the warnings
   */
  async tune(values) {
    const lasts = this.path && ['fps', 'upsample'].every((name) => values[name] === this.values[name]);
    const answer = await request(lasts ? this.path : 'v1/scopes', {
      method: lasts ? 'PATCH' : 'POST',
      body: JSON.stringify({ ...values, ...this.clip.format }),
    });
    const { id, warnings } = await answer.json();
    if (!lasts) {
      this.close();
      this.path = `v1/scopes/${id}`;
      this.samplesFed = 0;
    }
    this.values = values;
    return warnings;
  }

  /**
   * Draws the samples from `first` up to `end`, which need not follow on from the last.
   * @param {number} first @param {number} end
   * @returns {Promise<{seconds: number, png: Blob}[]>} with the time in the clip at which each begins
   */
  async feed(first, end) {
    const offset = (first - this.samplesFed) / this.clip.format.rate;
    const answer = await request(`${this.path}/pcm`, {
      method: 'POST',
      headers: { Accept: 'application/x-tar' },
      body: this.clip.cut(first, end),
    });
    this.samplesFed += end - first;
    const number = Number(answer.headers.get('Phosphor-First-Frame'));
    return members(await answer.arrayBuffer()).map((png, i) => ({
      seconds: offset + (number + i) / Number(this.values.fps),
      png,
    }));
  }

  /** The request outlives the page. If it fails, the server ends the idle scope by itself. */
  close() {
    if (this.path) fetch(this.path, { method: 'DELETE', keepalive: true }).catch(() => null);
    this.path = '';
  }
}
