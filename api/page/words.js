// Numbers and errors as people read them.

/** @param {number} seconds @returns {string} such as 1:05.25 */
export function clock(seconds) {
  const hundredths = Math.round(seconds * 100);
  const rest = ((hundredths % 6000) / 100).toFixed(2);
  return `${Math.floor(hundredths / 6000)}:${rest.padStart(5, '0')}`;
}

/** @param {number} seconds */
export function timeLeft(seconds) {
  return seconds < 100 ? `${Math.ceil(seconds)} s left` : `${Math.round(seconds / 60)} min left`;
}

/** @param {number} done @param {number} all */
export function percent(done, all) {
  return `${Math.floor((100 * done) / Math.max(all, 1))}%`;
}

/** @param {number} count */
export function bytes(count) {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), units.length - 1);
  return `${Number((count / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

/** @param {unknown} error */
export function reason(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {import('./api.js').Value} time seconds, m:ss or h:mm:ss @returns {number} NaN for anything else */
export function secondsOf(time) {
  return String(time).split(':').reduce((sum, part) => 60 * sum + Number(part), 0);
}

/** @param {string} name a file's */
export function withoutEnding(name) {
  return name.replace(/\.\w{1,4}$/, '');
}
