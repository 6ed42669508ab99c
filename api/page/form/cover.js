// The cover, and small copies of it that are quick to send with each preview.
import { formOf, request } from '../api.js';
import { make, penOf } from '../dom.js';

/**
 * @typedef {object} Cover
 * @property {File | null} file null for the one in the song's own tags
 * @property {File} small for the preview
 * @property {File} tiny for thumbnails
 * @property {HTMLCanvasElement} icon
 */

const SMALL = 1600;
const TINY = 480;
const ICON = 72;
const TAG_BYTES = 1e6; // at either end of a song, in which its tags are looked for
const MOST_SONG_BYTES = 200e6;

/** @param {ImageBitmap} picture @param {number} side */
function shrink(picture, side) {
  const scale = Math.min(side / Math.max(picture.width, picture.height), 1);
  const [width, height] = [picture.width, picture.height].map((length) => Math.ceil(length * scale));
  const canvas = make('canvas', { width, height });
  const pen = penOf(canvas);
  pen.imageSmoothingQuality = 'high';
  pen.drawImage(picture, 0, 0, width, height);
  return canvas;
}

/** @param {HTMLCanvasElement} canvas @param {string} name @param {string} type @returns {Promise<File>} */
function save(canvas, name, type) {
  return new Promise((resolve) => {
    canvas.toBlob((blob) => resolve(new File([blob ?? ''], name)), type, 0.92);
  });
}

/** @param {ImageBitmap} picture @param {string} name @param {string} type */
async function copiesOf(picture, name, type) {
  const [small, tiny] = await Promise.all([SMALL, TINY].map((side) => save(shrink(picture, side), name, type)));
  return { small, tiny, icon: shrink(picture, ICON) };
}

/**
 * A picture that the server may not take is sent as it is, so that the preview says why.
 * @param {File} file
 * @returns {Promise<Cover>}
 */
export async function openCover(file) {
  const isKnown = ['image/jpeg', 'image/png', 'image/webp'].includes(file.type);
  const picture = isKnown ? await createImageBitmap(file).catch(() => null) : null;
  if (!picture) return { file, small: file, tiny: file, icon: make('canvas', {}) };
  return { file, ...(await copiesOf(picture, file.name, file.type === 'image/jpeg' ? file.type : 'image/webp')) };
}

/** @param {ImageBitmap} picture centred on a clear ground @returns {Promise<ImageBitmap>} */
function withoutMargins(picture) {
  const { width, height } = picture;
  const { data } = penOf(shrink(picture, Infinity)).getImageData(0, 0, width, height);
  const corner = data.findIndex((value, i) => i % 4 === 3 && value > 0) >> 2;
  const [left, top] = [corner % width, Math.floor(corner / width)];
  return createImageBitmap(picture, left, top, width - 2 * left, height - 2 * top);
}

/**
 * The server takes the picture out of the song's tags, once.
 * @param {File} song
 * @returns {Promise<Cover | null>}
 */
export async function embeddedCover(song) {
  const tags = await new Blob([song.slice(0, TAG_BYTES), song.slice(-TAG_BYTES)]).text();
  if (song.size > MOST_SONG_BYTES || !/APIC|covr|image\/(jpe?g|png)|METADATA_BLOCK_PICTURE/.test(tags)) return null;
  const layers = JSON.stringify([{ type: 'image', source: 'embedded', fit: 'contain' }]);
  const body = formOf([['audio', song]], { layers, format: 'png', size: 'square', background: 'transparent' });
  try {
    const png = await (await request('v1/render', { method: 'POST', body })).blob();
    const picture = await withoutMargins(await createImageBitmap(png));
    return { file: null, ...(await copiesOf(picture, 'cover', 'image/webp')) };
  } catch {
    return null; // the tags only seemed to hold one
  }
}
