// Keeps the screen true to the controls and the playhead: a live scope while the sound plays in a
// visible page, and a preview otherwise.
import { isRefusal } from './api.js';
import { blame } from './controls.js';
import { say } from './dom.js';
import { Live } from './live.js';
import { fetchPreview } from './preview.js';
import { clearScreen, onScreenResize, screenValues, showFrame } from './screen.js';
import { coalesce } from './timing.js';

const RETRY_MS = 2000;

/**
 * @param {import('./settings.js').Settings} settings
 * @param {import('./transport.js').Transport} transport
 * @param {() => import('./clip.js').Clip | null} currentClip
 */
export function runMonitor(settings, transport, currentClip) {
  /** @type {Live | null} */
  let live = null;
  let retry = 0;
  const takesAudio = () => settings.values().scene === 'scope';

  const preview = coalesce(async () => {
    clearTimeout(retry);
    if (live || document.hidden) return;
    const clip = takesAudio() ? currentClip() : null;
    if (takesAudio() && !clip) {
      clearScreen();
      say('picture-note', '');
      blame('picture-error', null);
      return;
    }
    try {
      const { png, note } = await fetchPreview(clip, screenValues(settings), transport.position());
      await showFrame(png, () => !live);
      say('picture-note', note);
      blame('picture-error', null);
    } catch (error) {
      blame('picture-error', error);
      if (!isRefusal(error)) retry = setTimeout(preview, RETRY_MS);
    }
  });

  function update() {
    const clip = transport.playing && !document.hidden && takesAudio() ? currentClip() : null;
    if (clip !== (live?.clip ?? null)) {
      live?.stop();
      live = clip && new Live(clip, settings, () => transport.position());
    }
    preview();
  }

  settings.addEventListener('change', update);
  transport.addEventListener('change', update);
  document.addEventListener('visibilitychange', update);
  onScreenResize(update);
}
