// Starting a job from the current files and settings.
import { formOf, request, upload } from '../api.js';
import { blame } from '../form/controls.js';
import { find, say } from '../dom.js';
import { awaitJob, refreshJobs } from './jobs.js';
import { bytes, percent, timeLeft } from '../words.js';

const LABEL_BYTES = 200;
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
  return (sent, all) => {
    const left = (((performance.now() - began) / 1000) * (all - sent)) / Math.max(sent, 1);
    progress.value = sent / Math.max(all, 1);
    say('upload-status', sent < all ? `Uploading · ${percent(sent, all)} · ${timeLeft(left)}` : 'Checking');
  };
}

/**
 * A browser reads no file that was saved again after it was dropped.
 * @param {File} file
 */
async function checkFile(file) {
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error(`${file.name} has changed or moved. Drop it again.`);
  });
  if (!file.size) throw new Error(`${file.name} is empty.`);
}

/**
 * Does nothing while another upload is under way.
 * @param {import('./order.js').Order} order
 * @param {number} mostBytes the server's limit, past which it would just hang up
 */
export async function startRender({ parts, values, name: title }, mostBytes) {
  if (!row.hidden) return;
  // The ending keeps the server from taking the title's own last dot for one.
  const name = `${label(title)}.${values.format}`;
  const size = parts.reduce((sum, [, file]) => sum + file.size, 0);
  const cancel = new AbortController();
  find('upload-cancel', HTMLButtonElement).onclick = () => cancel.abort();
  blame('render-error', null);
  try {
    if (size > mostBytes)
      throw new Error(`The files have ${bytes(size)}, and this server takes ${bytes(mostBytes)} at most.`);
    const onProgress = showUpload(name);
    await Promise.all(parts.map(([, file]) => checkFile(file)));
    await request('v1/info'); // which asks for the token, should that have changed
    cancel.signal.throwIfAborted();
    const job = await upload('v1/jobs', formOf(parts, { ...values, name }), onProgress, cancel.signal);
    awaitJob(JSON.parse(job).id);
    say('news', `${name} was sent.`);
  } catch (error) {
    if (!cancel.signal.aborted) blame('render-error', error);
  }
  await refreshJobs();
  row.hidden = true;
}
