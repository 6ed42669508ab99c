// The styles to choose from, each drawn from the user's own audio and cover.
import { isRefusal, request } from '../api.js';
import { find, make, penOf } from '../dom.js';
import { coalesce } from '../timing.js';
import { canPreview, excerpt, frameAt } from './excerpt.js';

/**
 * @typedef {import('../form/settings.js').Settings} Settings
 * @typedef {import('../form/styles.js').Style} Style
 */

const RETRY_MS = 2000;
const WIDTH = 288;
const HEIGHT = 162;
const BOLDER = { sigma: 4, labels: false }; // at this size a line of the true width is hardly seen

/** @param {Settings} settings @param {Style} style @param {HTMLCanvasElement} canvas */
async function paint(settings, style, canvas) {
  const { files } = settings;
  const { edition } = files;
  const values = { ...settings.valuesOf(style), ...BOLDER, width: WIDTH, height: HEIGHT };
  if (!edition || !canPreview(files, values)) return;
  const { settings: resolved } = await (
    await request('v1/settings', { method: 'POST', body: JSON.stringify(values) })
  ).json();
  if (edition !== files.edition) return;
  const frame = frameAt(files.sound?.clip, resolved.fps, files.sound?.moment ?? 0);
  const { body } = await excerpt(files, values, resolved, { frame, count: 1, isThumbnail: true });
  const picture = await createImageBitmap(await (await request('v1/render', { method: 'POST', body })).blob());
  penOf(canvas).drawImage(picture, 0, 0);
  picture.close();
}

/** @param {Settings} settings */
export function offerStyles(settings) {
  const shelf = find('styles', HTMLElement);
  /** @type {{style: Style, canvas: HTMLCanvasElement, key: HTMLButtonElement}[]} */
  let cards = [];
  let retry = 0;

  // One at a time, so that the preview and the controls always find a free connection.
  const paintAll = coalesce(async () => {
    const these = cards;
    let mayPass = false;
    clearTimeout(retry);
    await settings.judged;
    for (const { style, canvas } of these) {
      if (these !== cards) return;
      // The preview says what is wrong.
      await paint(settings, style, canvas).catch((error) => (mayPass ||= !isRefusal(error)));
    }
    if (mayPass) retry = setTimeout(paintAll, RETRY_MS);
    shelf.setAttribute('aria-busy', String(these !== cards));
  });

  function showChoice() {
    for (const { style, key } of cards) key.setAttribute('aria-pressed', String(style === settings.style()));
  }

  settings.addEventListener('input', showChoice);
  settings.files.addEventListener('change', () => {
    cards = settings.styles().map((style) => {
      const canvas = make('canvas', { width: WIDTH, height: HEIGHT });
      const onclick = () => settings.pick(style.id);
      return { style, canvas, key: make('button', { value: style.id, onclick }, canvas, style.label) };
    });
    shelf.replaceChildren(...cards.map(({ key }) => key));
    shelf.setAttribute('aria-busy', 'true');
    showChoice();
    paintAll();
  });
}
