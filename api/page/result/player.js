// A finished result, shown in place of the preview.
import { find, make, say } from '../dom.js';

const VIDEOS = ['mp4', 'webm'];
const PICTURES = ['gif', 'webp', 'png', 'jpg'];

const player = find('player', HTMLElement);
const place = find('result', HTMLElement);
let shown = '';

/** Sends `open` when it takes the screen. */
export const playerEvents = new EventTarget();

/** @param {import('./jobs.js').Job} job */
export function canShow({ state, settings }) {
  return state === 'done' && [...VIDEOS, ...PICTURES].includes(String(settings.format));
}

/** @param {import('./jobs.js').Job} job */
export function showResult({ id, name, settings }) {
  closePlayer();
  const src = `v1/jobs/${id}/result`;
  const onerror = () => say('result-name', 'This browser cannot play it, but it can be downloaded.');
  place.append(
    VIDEOS.includes(String(settings.format))
      ? make('video', { src, onerror, controls: true, autoplay: true, playsInline: true })
      : make('img', { src, onerror, alt: name }),
  );
  say('result-name', name);
  find('result-download', HTMLAnchorElement).href = src;
  shown = id;
  player.hidden = false;
  player.scrollIntoView({ block: 'nearest' });
  playerEvents.dispatchEvent(new Event('open'));
}

/** @param {string} id only if it shows this job */
export function closePlayer(id = shown) {
  if (id !== shown) return;
  const hadFocus = player.contains(document.activeElement);
  place.querySelector('video')?.pause();
  place.replaceChildren();
  player.hidden = true;
  if (hadFocus) find('play', HTMLElement).focus();
}

find('close-player', HTMLButtonElement).onclick = () => closePlayer();
player.addEventListener('keydown', ({ key }) => key === 'Escape' && closePlayer());
