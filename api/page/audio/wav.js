// Plain WAV files. Reading one here keeps its rate, its channels and every bit, where the browser's
// decoder would resample it; and the samples stay on disk, however many they are.
import { Clip, ENCODINGS } from './clip.js';

const INTEGER = 1;
const FLOAT = 3;
const EXTENSIBLE = 0xfffe;
const MOST_CHUNKS = 100;

/** @param {Blob} file @param {number} at @param {number} size */
export async function bytesAt(file, at, size) {
  return new DataView(await file.slice(at, at + size).arrayBuffer());
}

/** @param {Blob} file @param {number} at */
export function tagAt(file, at) {
  return file.slice(at, at + 4).text();
}

/** @param {DataView} chunk */
function formatOf(chunk) {
  if (chunk.byteLength < 16) return null;
  const extended = chunk.getUint16(0, true) === EXTENSIBLE && chunk.byteLength >= 26;
  const kind = chunk.getUint16(extended ? 24 : 0, true);
  const channels = chunk.getUint16(2, true);
  const rate = chunk.getUint32(4, true);
  const bits = (8 * chunk.getUint16(12, true)) / channels; // as stored, with any padding
  const encoding = kind === FLOAT ? `f${bits}le` : bits === 8 ? 'u8' : `s${bits}le`;
  const known = (kind === INTEGER || kind === FLOAT) && encoding in ENCODINGS && rate > 0;
  return known ? { encoding, rate, channels, speakers: extended ? chunk.getUint32(20, true) : 0 } : null;
}

/** @param {Blob} file @returns {Promise<Clip | null>} null for any other kind of file */
export async function readWav(file) {
  if (!['RIFF', 'RF64'].includes(await tagAt(file, 0)) || (await tagAt(file, 8)) !== 'WAVE')
    return null;
  let format = null;
  for (let at = 12, seen = 0; at + 8 <= file.size && seen < MOST_CHUNKS; seen++) {
    const tag = await tagAt(file, at);
    const size = (await bytesAt(file, at + 4, 4)).getUint32(0, true);
    at += 8;
    if (tag === 'fmt ') format = formatOf(await bytesAt(file, at, size));
    if (tag === 'data') {
      const unknown = size === 0 || size === 0xffffffff; // written to a pipe, or RF64
      if (!format) return null;
      const clip = new Clip(file.slice(at, unknown ? file.size : at + size), format);
      clip.speakers = format.channels > 2 ? format.speakers : null;
      return clip;
    }
    at += size + (size % 2);
  }
  return null;
}

/** @param {string} name @param {Int16Array} values @param {number} rate @param {number} channels */
export function writeWav(name, values, rate, channels) {
  return new File(
    [
      'RIFF', Uint32Array.of(36 + values.byteLength), 'WAVE',
      'fmt ', Uint32Array.of(16), Uint16Array.of(INTEGER, channels),
      Uint32Array.of(rate, rate * channels * 2), Uint16Array.of(channels * 2, 16),
      'data', Uint32Array.of(values.byteLength), values,
    ],
    name,
    { type: 'audio/wav' },
  );
}
