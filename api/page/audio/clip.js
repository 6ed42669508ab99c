// Audio as raw PCM, from which any stretch can be cut.

/** @type {Record<string, {size: number, read: (view: DataView, at: number) => number}>} */
export const ENCODINGS = {
  u8: { size: 1, read: (view, at) => view.getUint8(at) / 128 - 1 },
  s16le: { size: 2, read: (view, at) => view.getInt16(at, true) / 2 ** 15 },
  s24le: { size: 3, read: (view, at) => (view.getInt16(at + 1, true) * 256 + view.getUint8(at)) / 2 ** 23 },
  s32le: { size: 4, read: (view, at) => view.getInt32(at, true) / 2 ** 31 },
  f32le: { size: 4, read: (view, at) => view.getFloat32(at, true) },
  f64le: { size: 8, read: (view, at) => view.getFloat64(at, true) },
};

export class Clip {
  /**
   * @param {Blob} pcm
   * @param {{encoding: string, rate: number, channels: number}} format as the server's query has it
   */
  constructor(pcm, format) {
    this.pcm = pcm;
    this.format = format;
    this.sampleSize = ENCODINGS[format.encoding].size * format.channels;
    this.samples = Math.floor(pcm.size / this.sampleSize);
    /** Whether the rate is the file's own, rather than a decoder's. */
    this.hasOwnRate = true;
    /** @type {number | null} a WAV's channel mask */
    this.speakers = null;
    /** @type {{file: Blob, of: number} | null} where this is only the beginning of so many seconds */
    this.part = null;
    this.seconds = this.samples / format.rate;
  }

  /** @param {number} first @param {number} end the sample after the last */
  cut(first, end) {
    return this.pcm.slice(first * this.sampleSize, Math.min(end, this.samples) * this.sampleSize);
  }
}
