// The formula's editor: a text area over a copy of its text, which has line numbers and marks the
// place of a mistake.
import { Problem } from '../api.js';
import { find, make, say } from '../dom.js';
import { EXAMPLES, exampleText } from './styles.js';

const section = find('formula', HTMLElement);
const field = find('set-formula', HTMLTextAreaElement);
const examples = find('examples', HTMLSelectElement);

/** @param {string} line @param {number} column counted from 1 */
function marked(line, column) {
  const rest = line.slice(column - 1);
  const word = /^([\w.]+|.)/u.exec(rest)?.[0] ?? '';
  return [line.slice(0, column - 1), make('mark', {}, word || ' '), rest.slice(word.length)];
}

/** @param {string} mistake the server's words, or none */
function showCopy(mistake) {
  const [, number, column] = (/line (\d+), column (\d+)/.exec(mistake) ?? []).map(Number);
  const lines = field.value.split('\n').map((line, i) =>
    i + 1 === number ? make('div', { className: 'wrong' }, ...marked(line, column)) : make('div', {}, line),
  );
  find('formula-copy', HTMLElement).replaceChildren(...lines);
}

/** @param {unknown} error of the settings or of a preview, or null */
export function markFormula(error) {
  const mistake = error instanceof Problem && error.field === 'formula' ? error.message : '';
  say('formula-error', mistake.replace(/^formula, l/, 'L'));
  showCopy(mistake);
}

let example = ''; // the last that was taken from the menu

/**
 * Asks, if the user has written one.
 * @param {import('./settings.js').Settings} settings @param {string} next
 */
export function mayReplaceFormula({ given: { formula = '' } }, next = '') {
  return ['', example.trim(), next.trim()].includes(String(formula).trim()) || confirm('Replace your own formula?');
}

/** @param {import('./settings.js').Settings} settings */
export function buildEditor(settings) {
  let { picked } = settings;
  field.oninput = () => {
    // Editing a style's formula makes it the user's own.
    const isRefused = settings.style().example && !mayReplaceFormula(settings);
    if (isRefused) field.value = String(settings.asked().formula);
    showCopy('');
    if (!isRefused) settings.set({ formula: field.value || ' ' });
  };
  examples.append(...Object.keys(EXAMPLES).map((name) => new Option(name)));
  examples.onchange = async () => {
    const name = examples.value;
    examples.selectedIndex = 0;
    if (!mayReplaceFormula(settings)) return;
    example = await exampleText(name);
    settings.set({ formula: example, data: '', precision: '', ...EXAMPLES[name] });
  };
  settings.addEventListener('input', () => {
    const { scene, formula = '' } = settings.asked();
    section.hidden = scene !== 'formula';
    if (field.value !== formula && field !== document.activeElement) {
      field.value = String(formula);
      showCopy('');
    }
    if (settings.picked === 'formula' && picked !== 'formula') section.scrollIntoView({ block: 'nearest' });
    picked = settings.picked;
  });
}
