// Keeps the screen true to the settings and the playhead: the microphone while it is on, the moving
// picture while the sound plays in a visible page, and one frame otherwise.
import { Problem, isRefusal, request } from '../api.js';
import { find } from '../dom.js';
import { frameRate } from '../form/settings.js';
import { coalesce } from '../timing.js';
import { canPreview, excerpt, frameAt } from './excerpt.js';
import { Microphone } from './microphone.js';
import { Playback } from './playback.js';
import { clearScreen, fadeAt, fitFrame, onScreenResize, report, screenValues, showFrame } from './screen.js';

/**
 * @typedef {import('../form/settings.js').Settings} Settings
 * @typedef {import('./transport.js').Transport} Transport
 */

const RETRY_MS = 2000;

/** One frame may well be silent or have no caption, and the video is none the worse. */
const ABOUT_ONE_FRAME = /silent|no caption/;

/**
 * @param {Settings} settings @param {number} seconds @param {() => boolean} isWanted
 * @returns {Promise<string>} a note on it
 */
async function showStill(settings, seconds, isWanted) {
  const { files, resolved } = settings;
  const frame = frameAt(files.sound?.clip, frameRate(resolved.fps), seconds);
  const { body, note } = await excerpt(files, screenValues(settings), resolved, { frame, count: 1 });
  const answer = await request('v1/render', { method: 'POST', body }).catch(async (error) => {
    // The first frame's formula is sent as it was typed, so its mistake has the right column.
    if (frame > 0 && note && error instanceof Problem && error.field === 'formula')
      await showStill(settings, 0, isWanted);
    throw error;
  });
  await showFrame(await answer.blob(), isWanted, fadeAt(settings, seconds));
  const warning = answer.headers.get('Phosphor-Warning') ?? '';
  return [note, ABOUT_ONE_FRAME.test(warning) ? '' : warning].filter(Boolean).join('\n');
}

/** @param {Microphone} microphone @param {Transport} transport */
function offerMicrophone(microphone, transport) {
  const button = find('microphone', HTMLButtonElement);
  let isInUse = false;
  button.onclick = async () => {
    if (microphone.stream) microphone.stop();
    if (isInUse) return;
    isInUse = true;
    transport.audio.pause();
    await microphone.listen().catch(report);
    isInUse = false;
  };
  microphone.addEventListener('change', () => {
    button.setAttribute('aria-pressed', String(microphone.stream !== null));
    find('live', HTMLElement).hidden = !microphone.stream;
    report(null);
  });
  transport.audio.addEventListener('play', () => microphone.stream && microphone.stop());
}

/** @param {Settings} settings @param {Transport} transport */
export function runMonitor(settings, transport) {
  const microphone = new Microphone(settings);
  /** @type {Playback | null} */
  let playback = null;
  let retry = 0;
  const isStill = () => !playback && !microphone.stream;

  const preview = coalesce(async () => {
    clearTimeout(retry);
    const isEmpty = Boolean(settings.order && !canPreview(settings.files, settings.order));
    find('invitation', HTMLElement).hidden = !isEmpty || !isStill() || Boolean(settings.files.sound);
    if (!settings.order || !isStill() || document.hidden || isEmpty) {
      if (isEmpty && isStill()) clearScreen();
      report(settings.problem);
      return;
    }
    try {
      report(null, await showStill(settings, transport.position(), isStill));
    } catch (error) {
      report(error);
      if (!isRefusal(error)) retry = setTimeout(preview, RETRY_MS);
    }
  });

  function update() {
    const { files, resolved, order } = settings;
    const moves = transport.playing && !document.hidden && resolved.scene !== 'isodynamic';
    if (!moves || !canPreview(files, order ?? {})) {
      playback?.stop();
      playback = null;
    } else if (!playback) {
      playback = new Playback(settings, () => transport.position());
    }
    fitFrame(settings);
    preview();
  }

  for (const part of [settings, transport, microphone]) part.addEventListener('change', update);
  document.addEventListener('visibilitychange', update);
  onScreenResize(update);
  offerMicrophone(microphone, transport);
}
