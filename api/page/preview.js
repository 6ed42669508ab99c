// One frame, from only the samples that can be seen in it.
import { address, request } from './api.js';
import { frameRate } from './settings.js';

/**
 * @typedef {import('./api.js').Values} Values
 * @typedef {import('./clip.js').Clip} Clip
 */

const MOST_BYTES = 32e6;
const AFTERGLOW_TAUS = 17.5; // until light of intensity 1 has faded from sight
const GAIN_SECONDS = 2;
const FILTER_SAMPLES = 16; // that upsampling reads on either side, with some to spare

/** @param {import('./api.js').Value} value @returns {number} 0 for what the server will refuse */
function amount(value) {
  return Number.isFinite(Number(value)) ? Math.max(Number(value), 0) : 0;
}

/**
 * The earliest time whose audio bears on the frame at `seconds`.
 * @param {Clip} clip @param {Values} values @param {number} seconds
 */
function earliestHeard(clip, values, seconds) {
  const taus = AFTERGLOW_TAUS + Math.log(Math.max(amount(values.intensity), 1));
  let from = seconds - (taus * amount(values.tau_ms) + amount(values.delay_ms)) / 1000;
  from -= (values.auto_gain ? GAIN_SECONDS : 0) + FILTER_SAMPLES / clip.format.rate;

  const map = String(values.map).toLowerCase();
  const hasX = map === 'auto' ? clip.format.channels > 1 : map.includes('x');
  const sweep = amount(values.sweep_ms) / 1000;
  const sweeps = values.mode === 'sweep' || (values.mode === 'auto' && !hasX && !amount(values.delay_ms));
  if (!sweeps || !sweep) return from;
  // The trigger starts afresh in each epoch, so the excerpt begins with one, and one early.
  const epoch = Math.max(Math.ceil(1 / sweep), 4) * sweep;
  return (Math.floor((from - sweep) / epoch) - 1) * epoch;
}

/**
 * The excerpt begins with a frame of the whole, so that its frames are the same.
 * @param {Clip} clip @param {Values} values @param {number} seconds
 */
function excerpt(clip, values, seconds) {
  const fps = frameRate(values.fps);
  const { rate } = clip.format;
  const frame = frameAt(clip, fps, seconds);
  const needed = Math.max(Math.floor(earliestHeard(clip, values, frame / fps) * fps), 0);
  const first = Math.max(needed, frame - Math.floor((MOST_BYTES / clip.sampleSize / rate) * fps));
  const end = Math.ceil(((frame + 1) * rate) / fps) + FILTER_SAMPLES;
  return {
    body: clip.cut(Math.min(Math.ceil((first * rate) / fps), clip.samples - 1), end),
    query: { ...clip.format, start: (frame - first) / fps },
    note: first > needed ? 'This preview has less afterglow than the render will have.' : '',
  };
}

/** @param {Clip} clip @param {number} fps @param {number} seconds */
export function frameAt(clip, fps, seconds) {
  return Math.max(Math.min(Math.round(seconds * fps), Math.floor(clip.seconds * fps) - 1), 0);
}

/** @param {Clip | null} clip null for a scene without audio @param {Values} values @param {number} seconds */
export async function fetchPreview(clip, values, seconds) {
  const part = clip && excerpt(clip, values, seconds);
  const url = address('v1/render', { ...values, ...part?.query, format: 'png' });
  const answer = await request(url, { method: 'POST', body: part?.body });
  const notes = [part?.note, answer.headers.get('Phosphor-Warning')];
  return { png: await answer.blob(), note: notes.filter(Boolean).join('\n') };
}
