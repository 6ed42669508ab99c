// The values of the controls: what was given, over the defaults that /v1/info describes. Typed
// values are kept as they are, and the server alone judges them.

/**
 * @typedef {import('./api.js').Value} Value
 * @typedef {import('./api.js').Values} Values
 */

/** These shape a result, and no single frame. */
export const RESULT_ONLY = ['format', 'quality', 'crf', 'png', 'start', 'duration'];

/** Sends `change` whenever a value may have changed. */
export class Settings extends EventTarget {
  /** @param {import('./api.js').Info} info */
  constructor(info) {
    super();
    this.table = info.settings;
    /** @type {Values} */
    this.given = {};
    /** @type {Values} what suits the current audio; it counts as given */
    this.suggested = {};
    this.playhead = 0;
    /** @type {Values} */
    this.standard = Object.fromEntries(
      Object.entries(this.table).map(([name, setting]) => [name, setting.default]),
    );
    // Someone at a web page would rather have a video than a tar.
    if (info.formats.includes('mp4')) this.standard.format = 'mp4';
  }

  /** @returns {Values} what would be in force if only the choices were given */
  defaults() {
    const defaults = { ...this.standard };
    for (const name of ['look', 'preset', 'mode', 'scene', 'format'])
      Object.assign(defaults, this.implied(name, this.given[name] ?? defaults[name]));
    // A mode with two axes needs two channels, so the server drops a preset's mix.
    if (['xy', 'goniometer'].includes(String(this.given.mode))) defaults.mix = false;
    return defaults;
  }

  /** @returns {Values} every value in force. A still is of the playhead, unless `start` is given. */
  values() {
    const values = { ...this.defaults(), ...this.given };
    if (values.format === 'png' && values.scene === 'scope') values.start = this.given.start ?? this.playhead;
    return values;
  }

  /** @returns {Values} the fewest values from which the server arrives at the same */
  query() {
    const defaults = this.defaults();
    const changed = Object.entries(this.values()).filter(
      ([name, value]) => String(value) !== String(defaults[name]),
    );
    return { format: defaults.format, ...Object.fromEntries(changed) };
  }

  /** @param {string} name @param {Value} choice @returns {Values} */
  implied(name, choice) {
    return this.table[name].implies?.[String(choice)] ?? {};
  }

  /** @param {string} name @param {Value} value empty for the default */
  set(name, value) {
    // A preset that is picked must show, so it takes back the controls that it sets.
    if (name === 'preset')
      for (const other of Object.keys(this.implied(name, value))) delete this.given[other];
    if (value === '') delete this.given[name];
    else this.given[name] = value;
    this.dispatchEvent(new Event('change'));
  }

  /** @param {Values} values replace the last suggestion; what the user has changed stays */
  suggest(values) {
    for (const [name, value] of Object.entries(this.suggested))
      if (this.given[name] === value) delete this.given[name];
    this.suggested = values;
    Object.assign(this.given, values);
    this.dispatchEvent(new Event('change'));
  }

  /** @param {number} seconds */
  movePlayhead(seconds) {
    this.playhead = Number(seconds.toFixed(4));
    if (this.values().format === 'png') this.dispatchEvent(new Event('change'));
  }

  reset() {
    this.given = {};
    this.suggest(this.suggested);
  }
}

/** @param {Value} fps a number or a fraction @returns {number} 60 for what the server will refuse */
export function frameRate(fps) {
  const [numerator, denominator = 1] = String(fps).split('/').map(Number);
  const rate = numerator / denominator;
  if ([23.976, 29.97, 59.94].includes(rate)) return (Math.round(rate) * 1000) / 1001;
  return rate >= 1 && rate <= 1000 ? rate : 60;
}
