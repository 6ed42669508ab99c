// Asks the server what it can do, and joins the page's parts.
import { request } from './api.js';
import { buildControls } from './controls.js';
import { showCurlLine } from './curl.js';
import { find, say } from './dom.js';
import { refreshJobs } from './jobs.js';
import { runMonitor } from './monitor.js';
import { frameAt } from './preview.js';
import { startRender } from './render.js';
import { Settings, frameRate } from './settings.js';
import { offerSources } from './source.js';
import { pause } from './timing.js';
import { Transport } from './transport.js';
import { reason } from './words.js';

/** @typedef {import('./api.js').Info} Info */

const RETRY_MS = 2000;

/** @returns {Promise<Info>} */
async function connect() {
  for (;;) {
    try {
      return await (await request('v1/info')).json();
    } catch (error) {
      say('picture-error', reason(error));
      await pause(RETRY_MS);
    }
  }
}

/** @param {Info} info */
function showBackend({ backend, device, version, fallback_reason: why }) {
  const facts = [`v${version}`, `back end: ${backend}`, device, why];
  say('backend', facts.filter(Boolean).join(' · '));
  find('backend', HTMLElement).classList.add('ready');
}

/**
 * A sample is in no file until it is saved, and the curl line needs one.
 * @param {import('./source.js').Source} source
 */
function offerToSave({ file, isSample }) {
  const link = find('save-sample', HTMLAnchorElement);
  URL.revokeObjectURL(link.href);
  Object.assign(link, { href: URL.createObjectURL(file), download: file.name, hidden: !isSample });
}

/** @param {Info} info */
function assemble(info) {
  /** @type {import('./source.js').Source | null} */
  let source = null;
  const settings = new Settings(info);
  const fps = () => frameRate(settings.values().fps);
  const transport = new Transport(fps);
  const renderButton = find('render', HTMLButtonElement);
  const fileToSend = () => (settings.values().scene === 'scope' && source ? source.file : null);

  buildControls(settings);
  runMonitor(settings, transport, () => source?.clip ?? null);
  settings.addEventListener('change', () => showCurlLine(fileToSend(), settings.query()));
  transport.addEventListener('change', () =>
    settings.movePlayhead(source?.clip ? frameAt(source.clip, fps(), transport.position()) / fps() : 0),
  );
  renderButton.onclick = () => startRender(fileToSend(), settings.query(), info.limits.max_body);
  offerSources((chosen) => {
    source = chosen;
    transport.load(chosen);
    settings.suggest(chosen.settings);
    offerToSave(chosen);
    renderButton.disabled = false;
  });
}

connect().then((info) => {
  showBackend(info);
  assemble(info);
  refreshJobs();
});
