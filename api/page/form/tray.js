// The list of files, and the ways to add to it: dropping, picking, and the samples.
import { SAMPLES } from '../audio/samples.js';
import { find, make, say } from '../dom.js';
import { bytes, clock, reason } from '../words.js';
import { isHidden } from './kinds.js';

/**
 * @typedef {import('./files.js').Files} Files
 * @typedef {import('./files.js').Track} Track
 */

const AUDIO = 'audio/*,video/*,.flac,.opus,.aiff';

/** @type {[import('./files.js').Kind, string, string][]} each with its label, and what its picker offers */
const SLOTS = [
  ['song', 'Song', AUDIO],
  ['cover', 'Cover', 'image/jpeg,image/png,image/webp'],
  ['stems', 'Stems', AUDIO],
  ['captions', 'Captions', '.srt,.vtt'],
];

/** @param {Track} track */
function factsOf({ file, clip, sample }) {
  if (!clip) return [bytes(file.size)];
  const { rate, channels } = clip.format;
  const layout = ['mono', 'stereo'][channels - 1] ?? `${channels} channels`;
  const origin = sample ? ['a sample'] : clip.hasOwnRate ? [`${rate / 1000} kHz`] : [];
  return [clock(Math.round(clip.part?.of ?? clip.seconds)).slice(0, -3), layout, ...origin];
}

/**
 * @param {Files} files @param {object} item @param {string} name
 * @param {string[]} facts its kind, and then the rest
 * @param {{icon?: HTMLElement, action?: HTMLElement}} extras
 */
function row(files, item, name, facts, { icon = make('span', {}), action } = {}) {
  const onclick = () => files.remove(item);
  icon.className = `icon ${facts[0].toLowerCase()}`;
  return make(
    'li', {}, icon,
    make('p', {}, make('strong', { title: name }, name), make('span', {}, facts.join(' · '))),
    action ?? '', make('button', { className: 'quiet remove', ariaLabel: `Remove ${name}`, onclick }, '×'),
  );
}

/** @param {Files} files @param {Track} track */
function trackRow(files, track) {
  const isSong = track === files.song;
  const onclick = () => files.switchRole(track);
  const action = make('button', { className: 'quiet role', onclick }, isSong ? 'Use as stem' : 'Use as song');
  const extras = files.stems.length ? { action } : {};
  return row(files, track, track.file.name, [isSong ? 'Song' : 'Stem', ...factsOf(track)], extras);
}

/** @param {Files} files @param {Track[]} tracks */
function notesOn({ skipped }, tracks) {
  const part = tracks.find(({ clip }) => clip?.part)?.clip;
  return [
    ...(skipped.length ? [`Of no use for a video, and left out: ${skipped.join(', ')}`] : []),
    ...(part ? [`Only the first ${Math.round(part.seconds / 60)} minutes can be previewed.`] : []),
  ];
}

/** @param {Files} files */
function show(files) {
  const { song, stems, cover, captions } = files;
  const tracks = song ? [song, ...stems] : stems;
  const rows = tracks.map((track) => trackRow(files, track));
  if (cover) {
    const facts = ['Cover', cover.file ? bytes(cover.file.size) : 'from its tags'];
    rows.push(row(files, cover, cover.file?.name ?? 'The song’s own cover', facts, { icon: cover.icon }));
  }
  if (captions) rows.push(row(files, captions, captions.name, ['Captions', bytes(captions.size)]));

  const list = find('files', HTMLElement);
  if (list.contains(document.activeElement)) find('add-song', HTMLElement).focus();
  list.replaceChildren(...rows);
  list.setAttribute('aria-busy', 'false');
  const unread = tracks.find(({ fault }) => fault);
  const fault = unread && `${unread.file.name}: ${unread.fault}, so there is no preview. The server may still read it.`;
  say('files-error', files.error || fault || '');
  say('files-note', notesOn(files, tracks).join('\n'));
  find('samples', HTMLElement).hidden = tracks.some(({ sample }) => !sample);
  for (const key of document.querySelectorAll('#samples button'))
    key.setAttribute('aria-pressed', String(key.textContent === song?.sample?.name));
}

/** @param {FileSystemDirectoryEntry} folder @returns {Promise<File[]>} without those of its own folders */
async function filesIn(folder) {
  const reader = folder.createReader();
  /** @type {Promise<File>[]} */
  const files = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return Promise.all(files);
    for (const entry of entries.filter(({ isFile, name }) => isFile && !isHidden(name)))
      files.push(new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject)));
  }
}

/** @param {DataTransferItem} item @returns {Promise<File[]>} */
async function filesOf(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? filesIn(/** @type {FileSystemDirectoryEntry} */ (entry)) : file ? [file] : [];
}

/** @param {Files} files */
function acceptDrops(files) {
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
    Promise.all([...event.dataTransfer.items].map(filesOf)).then(
      (found) => files.add(found.flat()),
      (error) => say('files-error', `A folder could not be read: ${reason(error)}`),
    );
  };
}

/** @param {Files} files @param {() => void} onSample called when the user asks for one */
export function buildTray(files, onSample) {
  for (const [kind, label, accept] of SLOTS) {
    const picker = make('input', { type: 'file', accept, multiple: kind === 'stems', hidden: true });
    picker.onchange = () => {
      files.add([...(picker.files ?? [])], kind);
      picker.value = ''; // so that the same file can be picked again
    };
    const onclick = () => picker.click();
    const icon = make('span', { className: `icon ${kind}` });
    find('slots', HTMLElement).append(
      picker, make('button', { id: `add-${kind}`, ariaLabel: `Add ${kind}`, onclick }, icon, label),
    );
  }
  for (const sample of SAMPLES) {
    const onclick = () => {
      onSample();
      files.useSample(sample);
    };
    find('samples', HTMLElement).append(make('button', { className: 'quiet', onclick }, sample.name));
  }
  acceptDrops(files);
  files.addEventListener('change', () => show(files));
  files.addEventListener('busy', () => {
    find('files', HTMLElement).setAttribute('aria-busy', 'true');
    say('files-note', 'Reading…');
  });
}
