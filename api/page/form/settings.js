// What the user has asked for: a style, and the values given over it. Typed values are kept as they
// are. The server alone judges them, works out the defaults, and says which settings apply.
import { isRefusal, request } from '../api.js';
import { coalesce, pause } from '../timing.js';
import { FIGURES, GRIDS } from './styles.js';

/**
 * @typedef {import('../api.js').Value} Value
 * @typedef {import('../api.js').Values} Values
 * @typedef {import('./styles.js').Style} Style
 */

const STORAGE_KEY = 'phosphord.settings';
const RETRY_MS = 2000;

/** These shape a result, and no single frame. */
export const RESULT_ONLY = ['format', 'quality', 'encoder', 'crf', 'png', 'start', 'duration', 'fade_in', 'fade_out'];

/** What the user wrote outlasts even a reset. */
const WRITING = ['title', 'subtitle', 'formula'];

/** These are no part of a look, and so outlast a change of style. */
const CONTENT = [...WRITING, ...RESULT_ONLY, 'font', 'size', 'width', 'height', 'fps', 'columns', 'labels', 'data'];

/** @type {Values} what the sizes come to in a GIF or a WebP, which would otherwise be huge */
const LOOP_SIZES = { square: '480x480', story: '360x640' };

/** @param {string[]} names @param {Values} values */
function only(names, values) {
  return Object.fromEntries(Object.entries(values).filter(([name]) => names.includes(name)));
}

/**
 * The server knows which settings need others, and the page which of them need a file.
 * @param {string} name @param {Values} resolved @param {import('./files.js').Files} files
 */
export function lacksSubject(name, { split, title, subtitle, labels, layers }, { stems, cover, captions }) {
  const isGrid = stems.length > 0 || split === true;
  if (name.startsWith('image_')) return cover === null;
  if (name === 'columns' || name === 'labels') return !isGrid;
  return name === 'font' && !(title || subtitle || captions || (isGrid && labels) || layers !== 'auto');
}

/** @returns {{style?: string, given?: Values}} */
function stored() {
  try {
    return JSON.parse(localStorage.getItem(STORAGE_KEY) ?? '') ?? {};
  } catch {
    return {}; // nothing yet, or storage is switched off
  }
}

/** Sends `input` at once when something is altered, and `change` when the server has judged it. */
export class Settings extends EventTarget {
  /** @param {import('../api.js').Info} info @param {import('./files.js').Files} files */
  constructor(info, files) {
    super();
    this.table = info.settings;
    this.files = files;
    this.usualFormat = info.formats.includes('mp4') ? 'mp4' : 'gif';
    const { style = '', given = {} } = stored();
    /** The style that the user picked. Until then, one that suits the audio is taken. */
    this.picked = String(style);
    /** @type {Values} */
    this.given = only(Object.keys(this.table), given ?? {});
    /** @type {Values} every value in force, as of the last valid settings */
    this.resolved = Object.fromEntries(Object.entries(this.table).map(([name, row]) => [name, row.default]));
    /** @type {Record<string, string>} */
    this.unused = {};
    /** @type {Values | null} what a request is to name; null unless the settings are valid for the files */
    this.order = null;
    /** @type {unknown} */
    this.problem = null;
    this.playhead = 0;
    this.judged = Promise.resolve();
    this.judgeSoon = coalesce(() => this.judge());
    files.addEventListener('busy', () => (this.order = null));
    files.addEventListener('change', () => this.alter());
  }

  styles() {
    return this.files.stems.length ? GRIDS : FIGURES;
  }

  style() {
    const styles = this.styles();
    const named = (/** @type {unknown} */ id) => styles.find((style) => style.id === id);
    return named(this.picked) ?? named(this.files.song?.style) ?? styles[0];
  }

  /** @param {Style} style @returns {Values} */
  valuesOf({ id, values }) {
    const sample = this.files.song?.sample;
    return { ...values, ...(sample?.style === id && sample.settings) };
  }

  /** @returns {Values} the style's values and the user's */
  asked() {
    const style = this.style();
    /** @type {Values} */
    const values = { format: this.usualFormat, ...this.valuesOf(style), ...this.given };
    if (style.example) values.formula = style.values.formula;
    if (values.scene !== 'formula' && !values.layers) delete values.formula;
    if (['png', 'jpg'].includes(String(values.format))) values.start = this.given.start ?? this.playhead;
    if (['gif', 'webp'].includes(String(values.format)) && String(values.size) in LOOP_SIZES)
      values.size = LOOP_SIZES[String(values.size)];
    return values;
  }

  async judge() {
    const asked = this.asked();
    const { song, stems, edition } = this.files;
    if (!edition) return;
    const channels = (stems[0] ?? song)?.clip?.format.channels ?? 2;
    try {
      const body = JSON.stringify({ ...asked, channels });
      const { settings, unused } = await (await request('v1/settings', { method: 'POST', body })).json();
      if (edition !== this.files.edition) return;
      // A layer may well use what the request as a whole does not.
      this.unused = asked.layers ? {} : unused;
      this.resolved = settings;
      const applies = (/** @type {string} */ name) =>
        !(name in this.unused || lacksSubject(name, settings, this.files));
      this.order = Object.fromEntries(Object.entries(asked).filter(([name]) => applies(name)));
      this.problem = null;
    } catch (error) {
      this.order = null;
      this.problem = error;
      if (!isRefusal(error)) pause(RETRY_MS).then(() => this.alter());
    }
    this.dispatchEvent(new Event('change'));
  }

  /** `judged` is settled once the server has seen this alteration and any that follow it closely. */
  alter() {
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify({ style: this.picked, given: this.given }));
    } catch {
      // They then last only as long as the page.
    }
    this.dispatchEvent(new Event('input'));
    this.judged = Promise.all([this.judged, this.judgeSoon()]).then(() => undefined);
  }

  /** @param {Values} values empty for the default */
  set(values) {
    // Editing a style's formula makes it the user's own.
    if ('formula' in values && this.style().example) this.picked = 'formula';
    if ('size' in values) Object.assign(this.given, { width: '', height: '' });
    const all = Object.entries({ ...this.given, ...values });
    this.given = Object.fromEntries(all.filter(([, value]) => value !== ''));
    this.alter();
  }

  /**
   * A style that is picked must show, so it takes back changes to the look.
   * @param {string} id
   */
  pick(id) {
    this.picked = id;
    this.given = only(CONTENT, this.given);
    this.alter();
  }

  /**
   * A still is of the playhead, unless `start` is given.
   * @param {number} seconds
   */
  movePlayhead(seconds) {
    this.playhead = Number(seconds.toFixed(4));
    if (this.order && this.asked().start !== this.order.start) this.alter();
  }

  reset() {
    this.given = only(WRITING, this.given);
    this.pick('');
  }
}

/** @param {Value} fps a number or a fraction, as the server gives it */
export function frameRate(fps) {
  const [numerator, denominator = 1] = String(fps).split('/').map(Number);
  return numerator / denominator;
}
