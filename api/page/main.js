// Asks the server what it can do, and joins the page's parts.
import { request } from './api.js';
import { SAMPLES } from './audio/samples.js';
import { find, say } from './dom.js';
import { blame, buildControls } from './form/controls.js';
import { buildEditor, mayReplaceFormula } from './form/editor.js';
import { Files } from './form/files.js';
import { Settings, frameRate } from './form/settings.js';
import { loadStyles } from './form/styles.js';
import { buildTray } from './form/tray.js';
import { frameAt } from './picture/excerpt.js';
import { runMonitor } from './picture/monitor.js';
import { offerStyles } from './picture/thumbnails.js';
import { Transport } from './picture/transport.js';
import { showCurlLine } from './result/curl.js';
import { awaitJob, refreshJobs } from './result/jobs.js';
import { orderOf } from './result/order.js';
import { closePlayer, playerEvents } from './result/player.js';
import { startRender } from './result/render.js';
import { pause } from './timing.js';
import { clock, reason, secondsOf } from './words.js';

/** @typedef {import('./api.js').Info} Info */

const RETRY_MS = 2000;

/** @type {Record<string, string | undefined>} what each format makes, unless it is a video */
const PRODUCTS = { png: 'picture', jpg: 'picture', gif: 'GIF', webp: 'loop', tar: 'frames', rgb: 'frames' };

/** @returns {Promise<Info>} */
async function connect() {
  for (;;) {
    try {
      const [answer] = await Promise.all([request('v1/info'), loadStyles()]);
      return await answer.json();
    } catch (error) {
      say('picture-error', reason(error));
      await pause(RETRY_MS);
    }
  }
}

/** @param {Info} info */
function showBackend({ backend, device, version, fallback_reason: why }) {
  const hasGpu = backend === 'cuda';
  say('backend', hasGpu ? 'Drawing on the graphics card' : 'Drawing on the processor');
  say('backend-meaning', hasGpu ? '' : 'No graphics card is in use. Videos look the same, and just take longer.');
  say('backend-facts', [`phosphord ${version}`, device, why].filter(Boolean).join('\n'));
  find('backend', HTMLElement).classList.add('ready');
  const details = find('server', HTMLDetailsElement);
  for (const type of ['pointerdown', 'focusin'])
    document.querySelector('main')?.addEventListener(type, () => (details.open = false));
}

/**
 * A sample is in no file until it is saved, and the command needs one.
 * @param {Files} files
 */
function offerToSave({ song }) {
  const link = find('save-sample', HTMLAnchorElement);
  URL.revokeObjectURL(link.href);
  link.hidden = !song?.sample;
  if (song?.sample) Object.assign(link, { href: URL.createObjectURL(song.file), download: song.file.name });
}

/**
 * A start or a length may be left from the last song, in a fold that is closed.
 * @param {Settings} settings
 */
function renderLabel({ order, resolved }) {
  const product = PRODUCTS[String(resolved.format)] ?? 'video';
  const [start, length] = [order?.start, order?.duration].map((time) => secondsOf(time ?? 0) || 0);
  const [from, to] = [start, start + length].map((seconds) => clock(seconds).replace(/\.00$/, ''));
  const span = length ? `, ${from} to ${to}` : start ? `, from ${from}` : '';
  return `Make the ${product}${product === 'picture' ? '' : span}`;
}

/** @param {Settings} settings @param {Info} info */
function offerRender(settings, info) {
  const button = find('render', HTMLButtonElement);
  settings.addEventListener('change', () => {
    showCurlLine(orderOf(settings));
    say(button, renderLabel(settings));
    blame('render-error', null);
    button.disabled = false;
  });
  button.onclick = async () => {
    await settings.files.turn;
    await settings.judged;
    const order = orderOf(settings);
    const { song, stems } = settings.files;
    const needsSound = settings.resolved.scene === 'scope' && !order?.values.layers;
    if (!order) blame('render-error', settings.problem);
    else if (needsSound && !song && !stems.length) blame('render-error', new Error('Add a song first.'));
    else startRender(order, info.limits.max_body);
  };
}

/** @param {Settings} settings */
function buildTransport(settings) {
  const { files } = settings;
  const fps = () => frameRate(settings.resolved.fps);
  const transport = new Transport(fps);
  let loaded = files.sound;
  files.addEventListener('change', () => {
    if (loaded !== files.sound) transport.load((loaded = files.sound));
  });
  transport.addEventListener('change', () =>
    settings.movePlayhead(frameAt(files.sound?.clip, fps(), transport.position()) / fps()),
  );
  playerEvents.addEventListener('open', () => transport.audio.pause());
  return transport;
}

/** @param {Info} info */
function assemble(info) {
  const files = new Files();
  const settings = new Settings(info, files);
  files.onText = (name, text) => {
    if (name === 'formula' && !mayReplaceFormula(settings, text)) return;
    if (name === 'formula') settings.pick('formula');
    settings.set({ [name]: text });
  };
  files.addEventListener('change', () => offerToSave(files));
  // Someone who has gone on editing is not interrupted by the result.
  settings.addEventListener('input', () => {
    awaitJob('');
    closePlayer();
  });

  buildTray(files, () => settings.pick(''));
  buildControls(settings);
  buildEditor(settings);
  offerStyles(settings);
  offerRender(settings, info);
  runMonitor(settings, buildTransport(settings));
  files.useSample(SAMPLES[0]);
}

connect().then((info) => {
  showBackend(info);
  assemble(info);
  refreshJobs();
});
