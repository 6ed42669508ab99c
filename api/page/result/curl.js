// The command line that makes the same result.
import { address } from '../api.js';
import { find, say } from '../dom.js';
import { hasToken } from '../token.js';

const line = find('curl', HTMLElement);
const button = find('copy', HTMLButtonElement);

/**
 * One word for a POSIX shell, whatever the text holds.
 * @param {string} text
 */
function quote(text) {
  return /^[\w./=,@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/**
 * ./ keeps curl from taking - for stdin, and its own quotes from reading , and ; in a name.
 * @param {import('../api.js').Part} part
 */
function fileOption([name, file]) {
  const path = /^[\w. -]+$/.test(file.name) ? `./${file.name}` : `"./${file.name.replace(/["\\]/g, '\\$&')}"`;
  return `-F ${quote(`${name}=@${path}`)}`;
}

/**
 * Plain -F would read an at sign, a < or a ; in a text.
 * @param {[string, import('../api.js').Value]} setting
 */
function settingOption([name, value]) {
  return `${/^[\w.,-]+$/.test(String(value)) ? '-F' : '--form-string'} ${quote(`${name}=${value}`)}`;
}

/** @param {import('./order.js').Order | null} order */
export function showCurlLine(order) {
  button.disabled = !order;
  say(button, 'Copy command');
  if (!order) {
    say(line, '');
    return;
  }
  const words = [
    `curl -fg ${quote(address('v1/render'))}`,
    ...(hasToken() ? ['-H "Authorization: Bearer $PHOSPHORD_TOKEN"'] : []),
    ...order.parts.map(fileOption),
    ...Object.entries(order.values).map(settingOption),
    `-o ${quote(`./${[...order.name].slice(0, 60).join('')}-scope.${order.values.format}`)}`,
  ];
  say(line, words.join(' \\\n  '));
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
