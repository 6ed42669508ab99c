// Choosing the audio: a dropped file, a picked one, or a sample.
import { decode } from './decode.js';
import { find, make, say } from './dom.js';
import { SAMPLES, synthesise } from './samples.js';
import { survey } from './survey.js';
import { bytes, reason } from './words.js';

/**
 * @typedef {import('./samples.js').Sample} Sample
 *
 * @typedef {object} Source
 * @property {File} file
 * @property {boolean} isSample
 * @property {import('./clip.js').Clip | null} clip null where only the server can read the file
 * @property {number[]} levels its outline, from 0 to 1
 * @property {number} moment where to show it first
 * @property {import('./api.js').Values} settings what suits it
 */

/** @param {File} file @param {Sample} [sample] @returns {Promise<Source & {fault: string}>} */
async function open(file, sample) {
  const source = { file, isSample: Boolean(sample), clip: null, levels: [], moment: 0, fault: '' };
  try {
    const clip = await decode(file);
    const { levels, moment, preset } = await survey(clip);
    const settings = sample?.settings ?? { preset };
    return { ...source, clip, levels, moment: sample?.moment ?? moment, settings };
  } catch (error) {
    const fault = `${reason(error)}, so there is no preview. The server may still render it.`;
    return { ...source, settings: { preset: 'music' }, fault };
  }
}

/** @param {Source} source */
function describe({ file, clip, isSample, settings }) {
  const facts = [bytes(file.size)];
  if (clip) {
    const { rate, channels } = clip.format;
    facts.unshift(['mono', 'stereo'][channels - 1] ?? `${channels} channels`);
    if (clip.hasOwnRate) facts.unshift(`${rate / 1000} kHz`);
  }
  say('source-facts', facts.join(' · '));
  const picked = !isSample && settings.preset !== 'none';
  say('source-note', picked ? `Preset ${settings.preset} was picked. For oscilloscope art, take none.` : '');
}

/** @param {(file: File) => void} take */
function acceptFiles(take) {
  const picker = find('file', HTMLInputElement);
  picker.onchange = () => {
    if (picker.files?.length) take(picker.files[0]);
    picker.value = ''; // so that the same file can be picked again
  };
  document.ondragover = (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    document.body.classList.add('dragging');
  };
  document.ondragleave = () => document.body.classList.remove('dragging');
  document.ondrop = (event) => {
    document.body.classList.remove('dragging');
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    take(event.dataTransfer.files[0]);
  };
}

/**
 * Begins with the first sample.
 * @param {(source: Source) => void} onChosen
 */
export function offerSources(onChosen) {
  const keys = SAMPLES.map((sample) =>
    make('button', { value: sample.name, onclick: () => choose(synthesise(sample), sample) }, sample.name),
  );
  let turns = 0;

  /** @param {File} file @param {Sample} [sample] */
  async function choose(file, sample) {
    const turn = ++turns;
    say('source-name', file.name);
    say('source-facts', 'Reading…');
    for (const key of keys) key.setAttribute('aria-pressed', String(key.value === sample?.name));
    const source = await open(file, sample);
    if (turn !== turns) return;
    describe(source);
    say('source-error', source.fault);
    onChosen(source);
  }

  find('samples', HTMLElement).append(...keys);
  acceptFiles(choose);
  keys[0].click();
}
