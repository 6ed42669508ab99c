// The command line that makes the same result.
import { address } from './api.js';
import { find, say } from './dom.js';
import { hasToken } from './token.js';

const line = find('curl', HTMLElement);
const button = find('copy', HTMLButtonElement);

/**
 * One word for a POSIX shell, whatever the text holds.
 * @param {string} text
 */
function quote(text) {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * -g keeps curl from reading [] and {} in a name as patterns, and ./ from taking - for stdin.
 * @param {File | null} file null for a scene without audio
 * @param {import('./api.js').Values} query
 */
export function showCurlLine(file, query) {
  const stem = file ? file.name.replace(/\.\w{1,4}$/, '') : String(query.scene);
  const words = [
    'curl -fg',
    file ? `-T ${quote(`./${file.name}`)}` : '-X POST',
    ...(hasToken() ? ['-H "Authorization: Bearer $PHOSPHORD_TOKEN"'] : []),
    quote(address('v1/render', query)),
    `-o ${quote(`./${stem}-scope.${query.format}`)}`,
  ];
  say(line, words.join(' '));
  say(button, 'Copy curl line');
}

button.onclick = async () => {
  try {
    await navigator.clipboard.writeText(line.textContent ?? '');
    say(button, 'Copied');
  } catch {
    // Only a page on localhost or under HTTPS has a clipboard.
    getSelection()?.selectAllChildren(line);
    say(button, 'Selected: now copy it');
  }
  say('news', button.textContent ?? '');
};
