// A stretch of a clip as a FLAC file that is silent up to it. The stretch thus keeps its place in
// time, by which captions, curves and formulas go, and the silence takes about 100 bytes a second.
// Nothing else is compressed. The format is that of RFC 9639.
import { ENCODINGS } from './clip.js';

const BLOCK = 16384; // samples
const MOST_CHANNELS = 8;
const MOST_RATE = 655350;
const STREAMINFO = 0;
const SEEKTABLE = 3;
const SEEKPOINT_SIZE = 18;
const VORBIS_COMMENT = 4;
const IS_LAST = 0x80;
const CONSTANT = 0;
const VERBATIM = 2;

/** @param {number} bits @param {number} polynomial @returns {(bytes: Uint8Array) => number} */
function crcOf(bits, polynomial) {
  const mask = (1 << bits) - 1;
  const table = Uint16Array.from({ length: 256 }, (_, byte) => {
    let rest = byte << (bits - 8);
    for (let i = 0; i < 8; i++) rest = ((rest << 1) ^ (rest >> (bits - 1) ? polynomial : 0)) & mask;
    return rest;
  });
  return (bytes) => {
    let crc = 0;
    for (let i = 0; i < bytes.length; i++) crc = ((crc << 8) & mask) ^ table[(crc >> (bits - 8)) ^ bytes[i]];
    return crc;
  };
}

const crc8 = crcOf(8, 0x07);
const crc16 = crcOf(16, 0x8005);

/** @param {import('./clip.js').Clip} clip */
export function fitsFlac({ format }) {
  return format.channels <= MOST_CHANNELS && format.rate <= MOST_RATE;
}

/** @param {number} type @param {BlobPart[]} parts */
function metadata(type, ...parts) {
  const body = new Blob(parts);
  return new Blob([Uint8Array.of(type, body.size >> 16, body.size >> 8, body.size), body]);
}

/**
 * Without one, a decoder guesses where to seek as if all frames had one size, and takes seconds.
 * @param {number[]} offsets of all frames
 */
function seekTable(offsets) {
  const table = new DataView(new ArrayBuffer(offsets.length * SEEKPOINT_SIZE));
  offsets.forEach((offset, i) => {
    table.setBigUint64(i * SEEKPOINT_SIZE, BigInt(i * BLOCK));
    table.setBigUint64(i * SEEKPOINT_SIZE + 8, BigInt(offset));
    table.setUint16(i * SEEKPOINT_SIZE + 16, BLOCK);
  });
  return metadata(SEEKTABLE, table);
}

/**
 * @param {import('./clip.js').Clip} clip
 * @param {number} width bytes of a value @param {number} samples @param {number[]} offsets
 */
function header({ format: { rate, channels }, speakers }, width, samples, offsets) {
  const info = new DataView(new ArrayBuffer(34));
  info.setUint16(0, BLOCK);
  info.setUint16(2, BLOCK);
  info.setUint32(10, (rate << 12) | ((channels - 1) << 9) | ((8 * width - 1) << 4) | (samples / 2 ** 32));
  info.setUint32(14, samples % 2 ** 32);
  // The server mixes surround sound down, and leaves channels that name no speakers alone.
  const tag = `WAVEFORMATEXTENSIBLE_CHANNEL_MASK=0x${speakers?.toString(16)}`;
  const tags = speakers === null ? [Uint32Array.of(0, 0)] : [Uint32Array.of(0, 1, tag.length), tag];
  const comment = metadata(VORBIS_COMMENT | IS_LAST, ...tags);
  return new Blob(['fLaC', metadata(STREAMINFO, info), seekTable(offsets), comment]);
}

/** @param {number} number @returns {number[]} its bytes, in the manner of UTF-8 */
function frameNumber(number) {
  if (number < 0x80) return [number];
  const bytes = [];
  let rest = number;
  for (; rest >= 0x40 >> bytes.length; rest >>= 6) bytes.unshift(0x80 | (rest & 0x3f));
  return [((0xff80 >> bytes.length) & 0xff) | rest, ...bytes];
}

/**
 * @param {import('./clip.js').Clip} clip
 * @param {number} first the first sample that must be heard
 * @param {number} last the sample after the last, where the file ends unless the clip does sooner
 */
export async function flacExcerpt(clip, first, last) {
  const { channels, encoding } = clip.format;
  const { size, read } = ENCODINGS[encoding];
  const width = size <= 2 ? 2 : 3;
  const full = 2 ** (8 * width - 1);
  const end = Math.min(last, clip.samples);
  const heard = Math.floor(Math.min(first, end) / BLOCK) * BLOCK;
  const pcm = new DataView(await clip.cut(heard, end).arrayBuffer());
  const out = new Uint8Array(Math.ceil(end / BLOCK) * (16 + 4 * channels) + (end - heard) * channels * width);
  const offsets = [];
  let at = 0;

  /** @param {number} from @param {number} count @param {number} channel */
  function putSamples(from, count, channel) {
    for (let i = from - heard; i < from - heard + count; i++) {
      const value = Math.round(read(pcm, i * clip.sampleSize + channel * size) * full);
      const held = Math.max(-full, Math.min(value, full - 1));
      for (let shift = 8 * (width - 1); shift >= 0; shift -= 8) out[at++] = held >> shift;
    }
  }

  for (let from = 0; from < end; from += BLOCK) {
    const began = at;
    offsets.push(at);
    const count = Math.min(BLOCK, end - from);
    // The block's length follows its number. The rate is that of the stream.
    const head = [0xff, 0xf8, 0x70, ((channels - 1) << 4) | (width << 2), ...frameNumber(from / BLOCK)];
    for (const byte of [...head, (count - 1) >> 8, count - 1]) out[at++] = byte;
    out[at] = crc8(out.subarray(began, at++));
    for (let channel = 0; channel < channels; channel++) {
      out[at++] = from < heard ? CONSTANT : VERBATIM;
      if (from < heard) at += width;
      else putSamples(from, count, channel);
    }
    const crc = crc16(out.subarray(began, at));
    out[at++] = crc >> 8;
    out[at++] = crc;
  }
  return new Blob([header(clip, width, end, offsets), out.subarray(0, at)]);
}
