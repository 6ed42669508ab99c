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
const TAIL_SECONDS = 1.6; // the same for the tube's tail
const ORBIT_SECONDS = 0.2;
const NOTE_SECONDS = 0.16; // that the wave's trigger listens to
const FILTER_SAMPLES = 16; // that upsampling reads on either side, with some to spare

/** @param {import('./api.js').Value} value @returns {number} 0 for what the server will refuse */
function amount(value) {
  return Number.isFinite(Number(value)) ? Math.max(Number(value), 0) : 0;
}

/** @param {Values} values @returns {number} the seconds that the filters and the compressor remember */
function signalMemory(values) {
  const [highpass, lowpass, decibels] = [values.highpass, values.lowpass, values.compress].map(amount);
  const orbit = values.mode === 'orbit' ? ORBIT_SECONDS : 0;
  const filters = Math.max(highpass && 3 / highpass, lowpass && 5 / lowpass, orbit);
  return filters + (decibels && 0.25 + decibels / 57);
}

/**
 * The earliest time whose audio bears on the frame at `seconds`.
 * @param {Clip} clip @param {Values} values @param {number} seconds
 */
function earliestHeard(clip, values, seconds) {
  const taus = AFTERGLOW_TAUS + Math.log(Math.max(amount(values.intensity), 1));
  const tail = values.look === 'tube' && amount(values.tau_ms) ? TAIL_SECONDS : 0;
  let from = seconds - Math.max((taus * amount(values.tau_ms)) / 1000, tail);
  from -= amount(values.delay_ms) / 1000 + signalMemory(values);
  from -= (values.auto_gain ? GAIN_SECONDS : 0) + FILTER_SAMPLES / clip.format.rate;

  const map = String(values.map).toLowerCase();
  const hasX = map === 'auto' ? clip.format.channels > 1 : map.includes('x');
  const sweep = amount(values.sweep_ms) / 1000;
  if (values.mode === 'wave') from -= sweep;
  if (values.mode === 'wave' || String(values.color).toLowerCase() === 'pitch') from -= NOTE_SECONDS;
  const oneAxis = (!hasX || values.mix) && !amount(values.delay_ms);
  const sweeps = values.mode === 'sweep' || (values.mode === 'auto' && oneAxis);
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
