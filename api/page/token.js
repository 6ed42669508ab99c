// The token. It lives in a cookie, which a plain download link carries too.
import { find, say } from './dom.js';

const COOKIE = 'phosphord_token';
const dialog = find('token-dialog', HTMLDialogElement);
const field = find('token', HTMLInputElement);
const forget = find('forget-token', HTMLButtonElement);

/** @param {string} token empty to forget it */
function keep(token) {
  document.cookie = [
    `${COOKIE}=${encodeURIComponent(token)}`,
    `Path=${new URL('.', document.baseURI).pathname}`,
    'SameSite=Strict',
    ...(location.protocol === 'https:' ? ['Secure'] : []),
    ...(token ? [] : ['Max-Age=0']),
  ].join('; ');
  forget.hidden = !token;
}

export function hasToken() {
  return document.cookie.split('; ').some((pair) => pair.startsWith(`${COOKIE}=`));
}

/** @returns {Promise<void>} settled once a token has been typed; all callers share one dialog */
export function askForToken() {
  if (!dialog.open) {
    say('token-error', hasToken() ? 'The server refused that token.' : '');
    dialog.showModal();
  }
  return new Promise((resolve) => {
    dialog.addEventListener('close', () => resolve(), { once: true });
  });
}

dialog.addEventListener('cancel', (event) => event.preventDefault());
dialog.addEventListener('submit', () => {
  keep(field.value.trim());
  field.value = '';
});
forget.hidden = !hasToken();
forget.addEventListener('click', () => {
  keep('');
  location.reload();
});
