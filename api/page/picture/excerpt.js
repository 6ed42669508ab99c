// A request for a few frames of the video, with only the sound that can be seen in them.
import { formOf } from '../api.js';
import { Clip } from '../audio/clip.js';
import { fitsFlac, flacExcerpt } from '../audio/flac.js';
import { frameRate } from '../form/settings.js';

/**
 * @typedef {import('../api.js').Values} Values
 * @typedef {import('../form/files.js').Files} Files
 */

const MOST_BYTES = 32e6;
const AFTERGLOW_TAUS = 17.5; // until light of intensity 1 has faded from sight
const GAIN_SECONDS = 2;
const TAIL_SECONDS = 1.6; // the same for the tube's tail
const ORBIT_SECONDS = 0.2;
const NOTE_SECONDS = 0.16; // that the wave's trigger listens to
const LOUDNESS_SECONDS = 1.5; // that `bass` and the like remember
const LAYER_SECONDS = 5; // a guess, since each layer has settings of its own
const FEEDBACK_SECONDS = 1.5; // of a formula's earlier frames
const FILTER_SAMPLES = 16; // that upsampling reads on either side, with some to spare

/** @param {import('../api.js').Value} value @returns {number} 0 for a curve or an expression */
function amount(value) {
  return Math.max(Number(value), 0) || 0;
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
 * @param {Clip} clip @param {Values} values all that are in force @param {number} seconds
 */
function earliestHeard(clip, values, seconds) {
  if (values.scene === 'formula') return seconds - LOUDNESS_SECONDS;
  const taus = AFTERGLOW_TAUS + Math.log(Math.max(amount(values.intensity), 1));
  const tail = values.look === 'tube' && amount(values.tau_ms) ? TAIL_SECONDS : 0;
  let from = seconds - Math.max((taus * amount(values.tau_ms)) / 1000, tail);
  from -= amount(values.delay_ms) / 1000 + signalMemory(values);
  from -= (values.auto_gain ? GAIN_SECONDS : 0) + FILTER_SAMPLES / clip.format.rate;
  if (Object.values(values).some((value) => String(value).startsWith('('))) from -= LOUDNESS_SECONDS;
  if (String(values.layers).includes('[')) from -= LAYER_SECONDS;

  const map = String(values.map).toLowerCase();
  const hasX = map === 'auto' ? clip.format.channels > 1 : map.includes('x');
  const sweep = amount(values.sweep_ms) / 1000;
  from -= sweep + NOTE_SECONDS;
  const oneAxis = (!hasX || values.mix) && !amount(values.delay_ms);
  if (values.mode !== 'sweep' && !(values.mode === 'auto' && oneAxis)) return from;
  // The trigger starts afresh in each epoch, so the excerpt begins with one, and one early.
  const epoch = Math.max(Math.ceil(1 / sweep), 4) * sweep;
  return (Math.floor(from / epoch) - 1) * epoch;
}

/**
 * A formula that reads its last frame is run from frame 0, which takes too long for a preview. So
 * its audio is begun shortly before the frames, and its clock is put forward to match.
 * @param {Values} values @param {number} frame
 * @returns {number} the frames that are left out
 */
function framesSkipped({ scene, formula, fps }, frame) {
  const feedsBack = scene === 'formula' && /\blast_[rgb]\b/.test(String(formula));
  return feedsBack ? Math.max(frame - Math.round(FEEDBACK_SECONDS * frameRate(fps)), 0) : 0;
}

/** @param {string} formula @param {number} frames @param {number} fps */
function putForward(formula, frames, fps) {
  return formula.replace(/\b(t|frame)\b/g, (name) => `(${name} + ${name === 't' ? frames / fps : frames})`);
}

/** @param {Clip} clip @param {number} seconds */
function without(clip, seconds) {
  const first = Math.min(Math.ceil(seconds * clip.format.rate), clip.samples - 1);
  return Object.assign(new Clip(clip.cut(first, clip.samples), clip.format), { speakers: clip.speakers });
}

/** @param {Clip | null | undefined} clip @param {number} fps @param {number} seconds */
export function frameAt(clip, fps, seconds) {
  return Math.max(Math.min(Math.round(seconds * fps), Math.floor((clip?.seconds ?? 0) * fps) - 1), 0);
}

/** @param {Files} files @param {Values} values @returns {boolean} whether the browser has all that they draw */
export function canPreview(files, values) {
  const { tracks } = files.usedBy(values);
  const needsSound = (values.scene ?? 'scope') === 'scope' && !values.layers;
  return tracks.every(([, { clip }]) => clip) && (tracks.length > 0 || !needsSound);
}

/**
 * @param {Files} files
 * @param {Values} values those to send
 * @param {Values} resolved all that are in force
 * @param {{frame: number, count: number, isThumbnail?: boolean}} span
 */
export async function excerpt(files, values, resolved, { frame, count, isThumbnail = false }) {
  const fps = frameRate(resolved.fps);
  const { tracks, cover, captions } = files.usedBy(values);
  const skipped = framesSkipped(resolved, frame);
  const start = (frame - skipped) / fps;
  let note = skipped ? 'This formula builds on earlier frames, so the preview is only close to the video.' : '';

  /** @type {import('../api.js').Part[]} */
  const parts = await Promise.all(tracks.map(async ([name, { file, clip: whole }]) => {
    if (!whole || !fitsFlac(whole)) return [name, file];
    const clip = skipped ? without(whole, skipped / fps) : whole;
    const { rate } = clip.format;
    const needed = skipped ? 0 : Math.max(Math.floor(earliestHeard(clip, resolved, start) * rate), 0);
    const first = Math.max(needed, Math.floor(start * rate - MOST_BYTES / tracks.length / clip.sampleSize));
    if (first > needed) note = 'This preview has less afterglow than the video will have.';
    // A wave's trigger looks ahead.
    const end = Math.ceil((start + count / fps + NOTE_SECONDS + amount(resolved.sweep_ms) / 1000) * rate);
    return [name, new File([await flacExcerpt(clip, first, end + FILTER_SAMPLES)], file.name)];
  }));
  if (cover) parts.push(['image', isThumbnail ? cover.tiny : cover.small]);
  if (captions && !skipped && !isThumbnail) parts.push(['captions', captions]);

  /** @type {Values} */
  const sent = { ...values, format: count > 1 ? 'tar' : 'png' };
  if (resolved.scene !== 'isodynamic') Object.assign(sent, { start, duration: count / fps });
  if (skipped) sent.formula = putForward(String(resolved.formula), skipped, fps);
  return { body: formOf(parts, sent), note };
}
