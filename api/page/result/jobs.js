// The list of jobs. It is polled: an event stream for each job would soon use up the six
// connections that a browser allows to one host, and the preview would stall.
import { address, request } from '../api.js';
import { find, make, say } from '../dom.js';
import { coalesce } from '../timing.js';
import { bytes, percent, reason, timeLeft } from '../words.js';
import { canShow, closePlayer, showResult } from './player.js';

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} name
 * @property {'queued' | 'running' | 'done' | 'failed'} state
 * @property {number | null} frames
 * @property {number} frames_done
 * @property {number | null} eta_seconds
 * @property {number} bytes
 * @property {import('../api.js').Values} settings
 * @property {string[]} warnings
 * @property {{detail: string} | null} error
 */

const BUSY_MS = 500;
const IDLE_MS = 20000;
const PAGE = 10;
const MOST_JOBS = 1000;

const list = find('jobs', HTMLUListElement);
const older = find('older-jobs', HTMLButtonElement);
/** @type {Map<string, Row>} */
const rows = new Map();
let limit = PAGE;
let timer = 0;
let awaited = '';

/** @param {string} id the job to play as soon as it is done; empty for none */
export function awaitJob(id) {
  awaited = id;
  if (id) find('videos', HTMLDetailsElement).open = true;
}

/** @param {Job} job */
function isActive({ state }) {
  return state === 'queued' || state === 'running';
}

/** @param {Job} job */
function statusOf(job) {
  const { width, height } = job.settings;
  const facts = {
    queued: ['waiting'],
    running: [percent(job.frames_done, job.frames ?? 0), ...(job.eta_seconds ? [timeLeft(job.eta_seconds)] : [])],
    done: [bytes(job.bytes)],
    failed: ['failed'],
  };
  return [`${width} × ${height}`, ...facts[job.state]].join(' · ');
}

/** Rows are changed in place, so that the focus and a click under way survive an update. */
class Row {
  /** @param {Job} job */
  constructor(job) {
    this.job = job;
    this.name = job.name || job.id;
    this.status = make('span', { className: 'status' });
    this.progress = make('progress', { ariaLabel: this.name });
    this.error = make('p', { className: 'error' });
    this.warnings = make('p', { className: 'note' });
    this.download = make(
      'a',
      { className: 'button', href: `v1/jobs/${job.id}/result`, download: '', ariaLabel: `Download ${this.name}` },
      'Download',
    );
    this.watch = make('button', { ariaLabel: `Watch ${this.name}`, onclick: () => showResult(this.job) }, 'Watch');
    this.button = make('button', { className: 'quiet', onclick: () => this.remove() });
    this.element = make(
      'li', { className: 'job' },
      make('strong', { title: this.name }, this.name), this.status, this.progress, this.error, this.warnings,
      make('span', { className: 'actions' }, this.watch, this.download, this.button),
    );
  }

  /** @param {Job} job */
  show(job) {
    if (job.state !== this.job.state) say('news', `${this.name}: ${job.state}`);
    this.job = job;
    say(this.status, statusOf(job));
    say(this.error, job.error?.detail ?? '');
    say(this.warnings, job.warnings.join('\n'));
    say(this.button, isActive(job) ? 'Cancel' : 'Delete');
    this.button.ariaLabel = `${this.button.textContent} ${this.name}`;
    this.progress.value = job.frames_done / Math.max(job.frames ?? 0, 1);
    this.progress.hidden = !isActive(job);
    this.download.hidden = job.state !== 'done';
    this.watch.hidden = !canShow(job);
    if (job.id === awaited && canShow(job)) {
      awaited = '';
      showResult(job);
    }
  }

  async remove() {
    if (this.job.state === 'done' && !confirm(`Delete the result of ${this.name}?`)) return;
    try {
      await request(`v1/jobs/${this.job.id}`, { method: 'DELETE' });
      say('news', `${this.name} is gone.`);
      refreshJobs();
    } catch (error) {
      say(this.error, reason(error));
    }
  }
}

/** @param {Job[]} jobs */
function showJobs(jobs) {
  for (const [id, { element }] of rows) {
    if (jobs.some((job) => job.id === id)) continue;
    if (element.contains(document.activeElement)) find('render', HTMLElement).focus({ preventScroll: true });
    element.remove();
    rows.delete(id);
    closePlayer(id);
  }
  jobs.forEach((job, place) => {
    const row = rows.get(job.id) ?? new Row(job);
    if (!rows.has(job.id)) list.insertBefore(row.element, list.children.item(place));
    rows.set(job.id, row);
    row.show(job);
  });
  const active = jobs.filter(isActive).length;
  say('job-count', active ? `${active} being made` : String(jobs.length));
  find('videos', HTMLElement).hidden = jobs.length === 0;
}

/**
 * Also keeps the list fresh from then on.
 * @type {() => Promise<void>}
 */
export const refreshJobs = coalesce(async () => {
  clearTimeout(timer);
  if (document.hidden) return;
  try {
    const { jobs, next } = await (await request(address('v1/jobs', { limit }))).json();
    showJobs(jobs);
    older.hidden = !next || limit >= MOST_JOBS;
    say('jobs-error', '');
  } catch (error) {
    say('jobs-error', reason(error));
  }
  timer = setTimeout(refreshJobs, [...rows.values()].some(({ job }) => isActive(job)) ? BUSY_MS : IDLE_MS);
});

document.addEventListener('visibilitychange', refreshJobs);
older.onclick = () => {
  limit = Math.min(limit * 3, MOST_JOBS);
  refreshJobs();
};
