// The built-in samples, each a formula for the channels at time t.
import { writeWav } from './wav.js';

const { PI, sin, cos, exp, floor, min, max } = Math;
const TURN = 2 * PI;

/**
 * @typedef {object} Sample
 * @property {string} name
 * @property {number} rate
 * @property {number} channels
 * @property {number} seconds
 * @property {number} moment where it is first shown
 * @property {string} style
 * @property {import('../api.js').Values} settings what it needs in that style
 * @property {(t: number, out: Float64Array) => void} at
 */

/**
 * Turns a point about the upright axis, tips it forward, and sees it in perspective.
 * @param {Float64Array} out
 * @param {number} x @param {number} y @param {number} z @param {number} yaw @param {number} pitch
 */
function project(out, x, y, z, yaw, pitch) {
  const yawCos = cos(yaw), yawSin = sin(yaw), pitchCos = cos(pitch), pitchSin = sin(pitch);
  const depth = z * yawCos - x * yawSin;
  const nearness = 3.2 / (3.2 - depth * pitchCos - y * pitchSin);
  out[0] = (x * yawCos + z * yawSin) * nearness;
  out[1] = (y * pitchCos - depth * pitchSin) * nearness;
}

/**
 * A thread wound round a ring whose tube swells in three places.
 * @type {Sample['at']}
 */
function torus(t, out) {
  const lap = TURN * 60 * t;
  const around = 7 * lap;
  const through = 40 * lap + t;
  const tube = 0.24 + 0.05 * sin(t / 2) * cos(3 * around);
  const ring = 0.62 + tube * cos(through);
  project(out, ring * cos(around), ring * sin(around), tube * sin(through), 0.6 * sin(t / 2), 0.9 * cos(t / 3));
}

/**
 * Three harmonics of a low A, each a circle. Their numbers differ by sevens, so it has seven petals.
 * @type {Sample['at']}
 */
function rosette(t, out) {
  const lap = TURN * 55 * t;
  const inner = 0.13 + 0.06 * sin(0.7 * t);
  const outer = 0.46 - inner;
  out[0] = 0.5 * cos(5 * lap) + inner * cos(12 * lap + t / 2) + outer * cos(-37 * lap + t / 3);
  out[1] = 0.5 * sin(5 * lap) + inner * sin(12 * lap + t / 2) + outer * sin(-37 * lap + t / 3);
}

/**
 * A spiral from pole to pole and back, with a rainbow along it.
 * @type {Sample['at']}
 */
function prism(t, out) {
  const lap = TURN * 60 * t;
  const latitude = 1.5 * sin(lap);
  const longitude = 30 * lap;
  const girth = cos(latitude) * (0.8 + 0.09 * sin(6 * latitude + 2 * t));
  project(out, girth * cos(longitude), 0.86 * sin(latitude), girth * sin(longitude), t / 2, 0.5 * sin(t / 2) + 0.2);
  for (let i = 0; i < 3; i++) out[2 + i] = (0.5 + 0.5 * cos(1.8 * latitude + t + (TURN * i) / 3)) ** 2;
}

/**
 * A bell-like note, which fades out by the time that the next is struck.
 * @param {number} note as MIDI counts @param {number} t @param {number} length @param {number} bright
 */
function strike(note, t, length, bright) {
  const age = t % length;
  const phase = TURN * 440 * 2 ** ((note - 69) / 12) * age;
  const fade = exp((-1.1 * age) / length);
  return sin(phase + bright * fade * sin(2 * phase)) * fade * min(age * 250, (length - age) * 40, 1);
}

const CHORDS = [[50, 57, 62, 65], [46, 58, 62, 65], [53, 57, 60, 65], [48, 55, 60, 64]];
const ARPEGGIO = [1, 2, 3, 2, 3, 1, 3, 2];

/**
 * Kick and bass in the middle, and keys to the sides, as songs are mixed.
 * @type {Sample['at']}
 */
function song(t, out) {
  const chord = CHORDS[floor(t / 2.4) % CHORDS.length];
  const step = floor(t / 0.3);
  const beat = t % 0.6;
  const kick = sin(TURN * (50 * beat - 2 * exp(-35 * beat) + 2)) * exp(-14 * beat);
  const middle = 0.16 * kick + 0.26 * strike(chord[0] - 12, t, 1.2, 1) + 0.09 * strike(chord[2], t, 2.4, 1);
  const tune = 0.13 * strike(chord[ARPEGGIO[step % ARPEGGIO.length]] + 12, t, 0.3, 1.4);
  out[0] = middle + 0.09 * strike(chord[1], t, 2.4, 0.8) + tune * (step % 2 ? 1 : 0.5);
  out[1] = middle + 0.09 * strike(chord[3], t, 2.4, 0.8) + tune * (step % 2 ? 0.5 : 1);
}

/** @type {Sample[]} */
export const SAMPLES = [
  { name: 'song', rate: 44100, channels: 2, seconds: 19.2, moment: 0.4, at: song, style: 'glow', settings: {} },
  { name: 'torus', rate: 96000, channels: 2, seconds: 10, moment: 2, at: torus, style: 'scope',
    settings: { intensity: 2.5 } },
  { name: 'rosette', rate: 48000, channels: 2, seconds: 15, moment: 2, at: rosette, style: 'scope',
    settings: { preset: 'amber' } },
  { name: 'prism', rate: 96000, channels: 5, seconds: 10, moment: 1.5, at: prism, style: 'scope',
    settings: { map: 'xyrgb', look: 'neon', intensity: 4, glow: 0.25, graticule: false } },
];

/** @param {Sample} sample */
export function synthesise({ name, rate, channels, seconds, at }) {
  const values = new Int16Array(Math.round(rate * seconds) * channels);
  const out = new Float64Array(channels);
  for (let i = 0; i < values.length; i += channels) {
    const t = i / channels / rate;
    const fade = min(t * 8, (seconds - t) * 2, 1);
    at(t, out);
    for (let channel = 0; channel < channels; channel++)
      values[i + channel] = 32767 * max(-1, min(out[channel] * fade, 1));
  }
  return writeWav(`${name}.wav`, values, rate, channels);
}
