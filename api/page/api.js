// Requests to the server. Paths are relative, so the page also works under a proxy's prefix.
import { askForToken } from './token.js';

/**
 * @typedef {string | number | boolean} Value
 * @typedef {Record<string, Value>} Values
 * @typedef {[string, File]} Part a file, and the name under which it is sent
 *
 * @typedef {object} Setting
 * @property {string} type
 * @property {Value} default
 * @property {string} range
 * @property {string} help
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {string[]} [choices]
 * @property {string[]} [moves] whether it takes a curve, or an expression
 *
 * @typedef {object} Info
 * @property {string} version
 * @property {string} backend
 * @property {string} device
 * @property {string | null} fallback_reason
 * @property {string[]} formats
 * @property {Record<string, number>} limits
 * @property {Record<string, Setting>} settings
 */

export const UNREACHABLE = 'The server cannot be reached.';

/** An answer that is not a success. */
export class Problem extends Error {
  /** @param {number} status @param {string} body */
  constructor(status, body) {
    super(`The server answered with status ${status}.`);
    this.status = status;
    /** The setting to blame, if any. */
    this.field = '';
    try {
      const { detail = this.message, field = '' } = JSON.parse(body);
      Object.assign(this, { message: detail, field });
    } catch {
      // A proxy's own error is not JSON.
    }
  }
}

/** @param {unknown} error @returns {boolean} whether asking again cannot help */
export function isRefusal(error) {
  return error instanceof Problem && error.status < 500 && error.status !== 429;
}

/** @param {string} path @param {Values} query */
export function address(path, query = {}) {
  const url = new URL(path, document.baseURI);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
  return url.href;
}

/**
 * Throws unless it succeeds. Where a token is needed, it asks for one and tries again.
 * @param {string} url
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
export async function request(url, options = {}) {
  const answer = await fetch(url, { cache: 'no-store', ...options }).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (answer.ok) return answer;
  const problem = new Problem(answer.status, await answer.text());
  if (problem.status !== 401) throw problem;
  await askForToken();
  return request(url, options);
}

/** @param {Part[]} files @param {Values} values */
export function formOf(files, values) {
  const form = new FormData();
  for (const [name, value] of Object.entries(values)) form.append(name, String(value));
  for (const [name, file] of files) form.append(name, file);
  return form;
}

/**
 * Posts a form. This takes XMLHttpRequest, since fetch() does not tell how much it has sent.
 * @param {string} url
 * @param {FormData} form
 * @param {(sent: number, all: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<string>} the answer
 */
export function upload(url, form, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const exchange = new XMLHttpRequest();
    exchange.upload.onprogress = (event) => onProgress(event.loaded, event.total);
    exchange.onload = () => {
      const { status, responseText } = exchange;
      if (status < 300) resolve(responseText);
      else reject(new Problem(status, responseText));
    };
    exchange.onerror = () => reject(new Error('The upload was broken off.'));
    exchange.onabort = () => reject(new Error('The upload was cancelled.'));
    signal.addEventListener('abort', () => exchange.abort());
    exchange.open('POST', url);
    exchange.send(form);
  });
}
