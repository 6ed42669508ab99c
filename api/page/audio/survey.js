// A quick look over a clip: its outline, a lively moment, and the style that suits it.
import { ENCODINGS } from './clip.js';

/** @typedef {import('./clip.js').Clip} Clip */

const COLUMNS = 256;
const MOST_SAMPLES = 4096; // of each column, so that a long file takes no longer
const ONE_READ_BYTES = 64e6; // up to which one read of all is quicker than a read for each column

/**
 * The mean products of the first two channels.
 * @param {Clip} clip
 * @param {ArrayBuffer | null} all its bytes, if they are at hand
 * @param {number} column
 */
async function measure(clip, all, column) {
  const first = Math.floor((column * clip.samples) / COLUMNS);
  const count = Math.min(Math.ceil(clip.samples / COLUMNS), MOST_SAMPLES);
  const part = all?.slice(first * clip.sampleSize, (first + count) * clip.sampleSize);
  const view = new DataView(part ?? (await clip.cut(first, first + count).arrayBuffer()));
  const { size, read } = ENCODINGS[clip.format.encoding];
  /** @param {number} at */
  const valueAt = (at) => Math.max(-1, Math.min(read(view, at), 1)) || 0;
  let power = 0;
  let shared = 0;
  for (let at = 0; at < view.byteLength; at += clip.sampleSize) {
    const x = valueAt(at);
    const y = clip.format.channels > 1 ? valueAt(at + size) : x;
    power += (x * x + y * y) / 2 / count;
    shared += (x * y) / count;
  }
  return { power, shared };
}

/**
 * Audio that was made for an oscilloscope is loud and has little in common between its channels.
 * An ordinary song has most of its power in the middle, and would draw a thin diagonal.
 * @param {Clip} clip
 * @param {{power: number, shared: number}[]} columns
 */
function styleFor({ format }, columns) {
  if (format.channels === 1) return 'voice';
  const power = columns.reduce((sum, column) => sum + column.power, 0);
  const shared = columns.reduce((sum, column) => sum + column.shared, 0);
  const loud = Math.sqrt(power / COLUMNS) > 0.15;
  return loud && shared / power < 0.45 ? 'scope' : 'glow';
}

/** @param {Clip} clip */
export async function survey(clip) {
  const all = clip.pcm.size <= ONE_READ_BYTES ? await clip.cut(0, clip.samples).arrayBuffer() : null;
  const columns = await Promise.all(Array.from({ length: COLUMNS }, (_, i) => measure(clip, all, i)));
  const most = Math.max(...columns.map(({ power }) => power), 1e-12);
  const levels = columns.map(({ power }) => Math.sqrt(power / most));
  const lively = Math.max(levels.findIndex((level, i) => i > COLUMNS / 3 && level > 0.6), 0);
  const measured = Math.min(clip.samples / COLUMNS, MOST_SAMPLES) / clip.format.rate;
  return { levels, moment: (lively / COLUMNS) * clip.seconds + measured / 2, style: styleFor(clip, columns) };
}
