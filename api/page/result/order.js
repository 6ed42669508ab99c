// The request for the finished video, which the job and the command line share.
import { withoutEnding } from '../words.js';

/**
 * @typedef {object} Order
 * @property {import('../api.js').Part[]} parts
 * @property {import('../api.js').Values} values
 * @property {string} name for people
 */

/** @param {import('../form/settings.js').Settings} settings @returns {Order | null} null while they are not valid */
export function orderOf({ order, files }) {
  if (!order) return null;
  const { tracks, cover, captions } = files.usedBy(order);
  /** @type {Order['parts']} */
  const parts = tracks.map(([name, { file }]) => [name, file]);
  if (cover?.file) parts.push(['image', cover.file]);
  if (captions) parts.push(['captions', captions]);
  const values = cover && !cover.file ? { ...order, image: 'embedded' } : order;

  const fallback = files.song ? withoutEnding(files.song.file.name) : tracks.length ? 'stems' : order.scene;
  const title = String(order.title ?? '').trim() || String(fallback ?? 'layers');
  return { parts, values, name: title.replace(/[/\\\p{Cc}]/gu, '-') };
}
