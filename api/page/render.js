// Starting a job from the current file and settings.
import { address, upload } from './api.js';
import { blame } from './controls.js';
import { find, say } from './dom.js';
import { refreshJobs } from './jobs.js';
import { bytes, percent, timeLeft } from './words.js';

const LABEL_BYTES = 255;
const row = find('upload', HTMLElement);
const progress = find('upload-progress', HTMLProgressElement);

/**
 * As much of a name as the server takes, cut between characters.
 * @param {string} name
 */
function label(name) {
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(LABEL_BYTES));
  return name.slice(0, read);
}

/** @param {string} name @returns {(sent: number, all: number) => void} */
function showUpload(name) {
  const began = performance.now();
  say('upload-name', name);
  say('upload-status', 'Uploading');
  progress.value = 0;
  row.hidden = false;
  row.scrollIntoView({ block: 'nearest' });
  return (sent, all) => {
    const left = (((performance.now() - began) / 1000) * (all - sent)) / Math.max(sent, 1);
    progress.value = sent / Math.max(all, 1);
    say('upload-status', sent < all ? `Uploading · ${percent(sent, all)} · ${timeLeft(left)}` : 'Checking');
  };
}

/**
 * Does nothing while another upload is under way.
 * @param {File | null} file null for a scene without audio
 * @param {import('./api.js').Values} query
 * @param {number} mostBytes the server's limit, past which it would just hang up
 */
export async function startRender(file, query, mostBytes) {
  if (!row.hidden) return;
  const name = label(file?.name ?? String(query.scene));
  const cancel = new AbortController();
  find('upload-cancel', HTMLButtonElement).onclick = () => cancel.abort();
  blame('render-error', null);
  try {
    if (file && file.size > mostBytes)
      throw new Error(`The file has ${bytes(file.size)}, and this server takes ${bytes(mostBytes)} at most.`);
    await upload(address('v1/jobs', { ...query, name }), file, showUpload(name), cancel.signal);
    say('news', `${name} was sent.`);
  } catch (error) {
    if (!cancel.signal.aborted) blame('render-error', error);
  }
  await refreshJobs();
  row.hidden = true;
}
