// The sum of stems, for listening in the page. A video's sound is summed by the server.
import { ENCODINGS } from './clip.js';
import { writeWav } from './wav.js';

const RATE = 44100;
const PIECE = 10 * RATE;

/**
 * @param {Float32Array} sum a piece of it, in stereo
 * @param {number} first its first sample
 * @param {import('./clip.js').Clip} clip
 */
async function add(sum, first, clip) {
  const { encoding, rate, channels } = clip.format;
  const { size, read } = ENCODINGS[encoding];
  const step = rate / RATE;
  const from = Math.floor(first * step);
  const pcm = new DataView(await clip.cut(from, Math.ceil((first + PIECE) * step) + 2).arrayBuffer());
  const right = channels > 1 ? size : 0;
  for (let i = 0; 2 * i < sum.length; i++) {
    const place = (first + i) * step - from;
    const whole = Math.floor(place);
    const at = whole * clip.sampleSize;
    const next = at + clip.sampleSize;
    if (next >= pcm.byteLength) return;
    const share = place - whole;
    sum[2 * i] += (1 - share) * read(pcm, at) + share * read(pcm, next);
    sum[2 * i + 1] += (1 - share) * read(pcm, at + right) + share * read(pcm, next + right);
  }
}

/** @param {import('./clip.js').Clip[]} clips */
export async function mix(clips) {
  const samples = Math.ceil(Math.max(...clips.map(({ seconds }) => seconds)) * RATE);
  const values = new Int16Array(2 * samples);
  for (let first = 0; first < samples; first += PIECE) {
    const sum = new Float32Array(2 * Math.min(PIECE, samples - first));
    for (const clip of clips) await add(sum, first, clip);
    for (let i = 0; i < sum.length; i++) values[2 * first + i] = 32767 * Math.max(-1, Math.min(sum[i], 1));
  }
  return writeWav('stems.wav', values, RATE, 2);
}
