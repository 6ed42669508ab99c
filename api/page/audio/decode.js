// From a file to a clip: a WAV as it is, and anything else through the browser's decoder.
import { Clip } from './clip.js';
import { bytesAt, readWav, tagAt } from './wav.js';

// The decoder holds the whole file, and all of its samples, in memory.
const MOST_BYTES = 500e6;
const MOST_SAMPLES = 60e6;
const PART_SAMPLES = 15e6; // of a file that has more

const LOSSY_RATE = 48000; // holds all that MP3, AAC or Opus keep

/**
 * The decoder resamples to the rate that it is given, so it must be told a lossless file's own.
 * @param {Blob} file
 * @returns {Promise<number>} 0 for any other kind of file
 */
async function flacRate(file) {
  if (file.size < 22 || (await tagAt(file, 0)) !== 'fLaC') return 0;
  return (await bytesAt(file, 18, 4)).getUint32(0) >>> 12;
}

/** @param {Blob} file @returns {Promise<number>} 0 if the file does not say */
function secondsOf(file) {
  const probe = new Audio(URL.createObjectURL(file));
  return new Promise((resolve) => {
    probe.onloadedmetadata = probe.onerror = () => {
      resolve(Number.isFinite(probe.duration) ? probe.duration : 0);
      URL.revokeObjectURL(probe.src);
    };
    probe.load();
  });
}

/** @param {AudioBuffer} decoded */
function interleave(decoded) {
  const { numberOfChannels: channels, length, sampleRate: rate } = decoded;
  const values = new Float32Array(length * channels);
  for (let channel = 0; channel < channels; channel++) {
    const plane = decoded.getChannelData(channel);
    for (let i = 0; i < length; i++) values[i * channels + channel] = plane[i];
  }
  return new Clip(new Blob([values]), { encoding: 'f32le', rate, channels });
}

/** @param {Blob} file @returns {Promise<Clip>} or throws the reason, without a full stop */
export async function decode(file) {
  const wav = await readWav(file);
  if (wav?.samples === 0) throw new Error('The file holds no samples');
  if (wav) return wav;
  const ownRate = await flacRate(file);
  const rate = ownRate || LOSSY_RATE;
  const seconds = await secondsOf(file);
  const isLong = file.size > MOST_BYTES || seconds * rate > MOST_SAMPLES;
  const size = Math.min((file.size * PART_SAMPLES) / (seconds * rate || Infinity), MOST_BYTES);
  const decoded = isLong ? file.slice(0, size, file.type) : file;
  try {
    const decoder = new OfflineAudioContext(1, 1, rate);
    const clip = interleave(await decoder.decodeAudioData(await decoded.arrayBuffer()));
    clip.hasOwnRate = ownRate > 0;
    if (isLong) clip.part = { file: decoded, of: seconds };
    return clip;
  } catch {
    throw new Error(isLong ? 'The file is too long for this browser to decode' : 'This browser cannot decode the file');
  }
}
