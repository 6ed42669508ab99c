// The styles: each is a few settings, over which the user's own changes are laid.
import { request } from '../api.js';

/**
 * @typedef {import('../api.js').Values} Values
 *
 * @typedef {object} Style
 * @property {string} id
 * @property {string} label
 * @property {Values} values
 * @property {string} [example] the formula that it takes from EXAMPLES
 */

const PAPER = { look: 'ink', color: '1c2340', background: 'f4efe4' };

const RINGS = `# A ring that swells with the bass.
d = hypot(x, y) - 0.45 - 0.3 * bass
ring = exp(-14 * abs(d))
r = ring * (0.6 + 0.4 * sin(t + 2 * x))
g = ring * ring
b = ring + 0.1`;

/** @type {Style[]} for one sound */
export const FIGURES = [
  { id: 'glow', label: 'Glow', values: { preset: 'music' } },
  { id: 'amber', label: 'Amber', values: { preset: 'music,amber', graticule: false } },
  { id: 'voice', label: 'Voice', values: { preset: 'voice' } },
  { id: 'card', label: 'Podcast', values: { preset: 'podcast' } },
  { id: 'wave', label: 'Wave', values: { preset: 'chiptune', compress: 24, lowpass: 4000, scale: 0.6 } },
  { id: 'ink', label: 'Ink', values: { preset: 'music', ...PAPER, intensity: 5, sigma: 1.4, image_dim: 0 } },
  { id: 'scope', label: 'Oscilloscope', values: { look: 'tube', graticule: true } },
  { id: 'aurora', label: 'Aurora', values: { scene: 'formula' }, example: 'aurora' },
  { id: 'tunnel', label: 'Tunnel', values: { scene: 'formula' }, example: 'tunnel' },
  { id: 'formula', label: 'Your formula', values: { scene: 'formula', formula: RINGS } },
];

/** @type {Style[]} for stems */
export const GRIDS = [
  { id: 'chiptune', label: 'Chiptune', values: { preset: 'chiptune' } },
  { id: 'green', label: 'Green', values: { mode: 'wave', look: 'tube', mix: true, intensity: 2.5 } },
  { id: 'gold', label: 'Amber', values: { mode: 'wave', preset: 'amber', mix: true } },
  { id: 'white', label: 'White', values: { preset: 'chiptune', color: 'ffffff', glow: 0.03 } },
  { id: 'paper', label: 'Ink', values: { preset: 'chiptune', ...PAPER, intensity: 3 } },
  { id: 'orbits', label: 'Orbits', values: { preset: 'voice', color: 'pitch' } },
];

/** @type {Record<string, Values>} the files of docs/formulas, and what each needs beside its text */
export const EXAMPLES = {
  aurora: {},
  tunnel: {},
  dusk: {},
  julia: { data: '-0.77,0.13' },
  isodynamic: { precision: 'double' },
};

/** @param {string} name */
export async function exampleText(name) {
  return (await request(`page/formulas/${name}.txt`)).text();
}

export async function loadStyles() {
  await Promise.all(FIGURES.map(async ({ example, values }) => {
    if (example) values.formula = await exampleText(example);
  }));
}
