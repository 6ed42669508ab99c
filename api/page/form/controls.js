// One control for each setting of /v1/info, shown while it applies.
import { Problem } from '../api.js';
import { find, make, say } from '../dom.js';
import { CHOICES, ELSEWHERE, FOLDS, HINTS, LABELS, PLACES, SIZES, SLIDERS } from './layout.js';
import { lacksSubject } from './settings.js';

/**
 * @typedef {import('../api.js').Value} Value
 * @typedef {import('./settings.js').Settings} Settings
 * @typedef {(value: Value) => void} Taker
 * @typedef {{element: HTMLElement, show: Taker}} Widget
 */

const SLIDER_STEPS = 120;
const SHORT_TEXT = 7; // letters that fit beside a slider

/** @param {Taker} set @returns {Widget} */
function textBox(set) {
  const element = make('input', { type: 'text', spellcheck: false, autocapitalize: 'off' });
  let typing = false;
  const take = () => {
    typing = false;
    set(element.value.trim());
  };
  element.oninput = () => (typing = true);
  element.onchange = take;
  // Text that is typed over the same text fires no change, though the value that it showed may be gone.
  element.onblur = () => typing && take();
  return {
    element,
    show(value) {
      if (!typing && element.value !== String(value)) {
        const selected = element.selectionStart !== element.selectionEnd;
        element.value = String(value);
        if (selected && element === document.activeElement) element.select(); // it is about to be typed over
      }
      element.classList.toggle('long', element.value.length > SHORT_TEXT);
    },
  };
}

/**
 * Words show in the picture as they are typed.
 * @param {Taker} set @returns {Widget}
 */
function wordsBox(set) {
  const element = make('input', { type: 'text', className: 'words' });
  element.oninput = () => set(element.value);
  return { element, show: (value) => element === document.activeElement || (element.value = String(value)) };
}

/** @param {Taker} set @returns {Widget} */
function toggle(set) {
  const element = make('input', { type: 'checkbox' });
  element.onchange = () => set(element.checked);
  return { element, show: (value) => (element.checked = value === true) };
}

/** @param {Taker} set @param {string} name @param {string[]} choices @returns {Widget} */
function menu(set, name, choices) {
  const options = choices.map((choice) => new Option(CHOICES[name]?.[choice] ?? choice, choice));
  const element = make('select', {}, ...options);
  element.onchange = () => set(element.value);
  return { element, show: (value) => (element.value = String(value)) };
}

/** @param {Taker} set @returns {Widget} */
function swatch(set) {
  const element = make('input', { type: 'color' });
  element.oninput = () => set(element.value.slice(1));
  return {
    element,
    show(value) {
      const digits = /^#?([0-9a-f]{6})$/i.exec(String(value));
      element.classList.toggle('unset', !digits);
      if (digits) element.value = `#${digits[1]}`;
    },
  };
}

/** @param {Taker} set @param {{low: number, high: number, power: number}} travel @returns {Widget} */
function slider(set, { low, high, power }) {
  const element = make('input', { type: 'range', min: '0', max: String(SLIDER_STEPS) });
  const value = () =>
    Number((low + (high - low) * (element.valueAsNumber / SLIDER_STEPS) ** power).toPrecision(3));
  element.oninput = () => set(value());
  return {
    element,
    show(shown) {
      const share = Math.max((Number(shown) - low) / (high - low), 0) || 0;
      if (shown !== value()) element.value = String(SLIDER_STEPS * share ** (1 / power));
      element.setAttribute('aria-valuetext', String(shown));
    },
  };
}

/** @param {Settings} settings @param {string} name @returns {Widget[]} the last is the exact one */
function widgetsFor(settings, name) {
  const { type, choices } = settings.table[name];
  const travel = SLIDERS[name];
  /** @type {Taker} */
  const set = (value) => settings.set({ [name]: value });
  if (name in PLACES.words) return [wordsBox(set)];
  if (choices) return [menu(set, name, choices)];
  if (type === 'boolean') return [toggle(set)];
  if (type === 'color') return [swatch(set), textBox(set)];
  return travel ? [slider(set, travel), textBox(set)] : [textBox(set)];
}

/** @param {Settings} settings @param {string} name */
function applies({ unused, resolved, files, problem }, name) {
  if (problem instanceof Problem && problem.field === name) return true;
  if (name in unused || lacksSubject(name, resolved, files)) return false;
  if (name.startsWith('image_')) return resolved.scene === 'scope'; // a formula usually hides the cover
  return name !== 'split' || files.stems.length === 0 || resolved.split === true;
}

/** @param {Settings} settings @param {string} name */
function control(settings, name) {
  const { help, range, moves } = settings.table[name];
  const widgets = widgetsFor(settings, name);
  const elements = widgets.map(({ element }) => element);
  const label = make('label', { htmlFor: `set-${name}` }, LABELS[name] ?? name);
  for (const element of elements) {
    element.title = label.title = `${help}\n${name}: ${range}${moves ? '; it can also move in time' : ''}`;
    element.setAttribute('aria-label', label.textContent ?? '');
  }
  Object.assign(elements[elements.length - 1], { id: label.htmlFor, placeholder: HINTS[name] ?? '' });

  const row = make('div', { className: 'control' }, label, ...elements);
  settings.addEventListener('change', () => {
    for (const { show } of widgets) show(settings.given[name] ?? settings.resolved[name]);
    row.classList.toggle('given', name in settings.given);
    row.hidden = !applies(settings, name);
  });
  return row;
}

/**
 * Even closed, it tells of changes in it, which may be from another day and another song.
 * @param {Settings} settings @param {string} title @param {HTMLElement[]} rows
 */
function fold(settings, title, rows) {
  const changes = make('small', {});
  const body = make('div', { className: 'rows' }, ...rows);
  const element = make('details', {}, make('summary', {}, title, changes), body);
  settings.addEventListener('change', () => {
    const count = body.querySelectorAll('.given:not([hidden])').length;
    say(changes, count ? `${count} changed` : '');
    element.hidden = rows.every(({ hidden }) => hidden);
  });
  return element;
}

/** @param {Settings} settings */
function sizeKeys(settings) {
  return SIZES.map(({ size, label, use }) => {
    const key = make(
      'button', { value: size, onclick: () => settings.set({ size }) },
      make('i', { className: `shape-${label.toLowerCase()}` }), label, make('small', {}, use),
    );
    settings.addEventListener('input', () => {
      const { size: chosen = '', width, height } = settings.given;
      key.setAttribute('aria-pressed', String(chosen === size && !width && !height));
    });
    return key;
  });
}

/** @param {Settings} settings */
export function buildControls(settings) {
  /** @param {string[]} names */
  const controls = (names) => names.filter((name) => name in settings.table).map((name) => control(settings, name));
  const others = Object.keys(settings.table).filter((name) => !(name in LABELS) && !ELSEWHERE.includes(name));

  for (const [id, labels] of Object.entries(PLACES)) find(id, HTMLElement).append(...controls(Object.keys(labels)));
  for (const [title, labels] of Object.entries(FOLDS)) {
    const rows = controls([...Object.keys(labels), ...(labels === FOLDS.Expert ? others : [])]);
    find('folds', HTMLElement).append(fold(settings, title, rows));
  }
  find('sizes', HTMLElement).append(...sizeKeys(settings));
  find('reset', HTMLButtonElement).onclick = () => settings.reset();
}

/**
 * Shows an error in the element `id`, and marks the control that it blames.
 * @param {string} id
 * @param {unknown} error null to take both back
 */
export function blame(id, error) {
  const field = error instanceof Problem ? error.field : '';
  const label = LABELS[field] ? `${LABELS[field]}: ` : '';
  say(id, error instanceof Error ? label + error.message : '');
  for (const marked of document.querySelectorAll(`[aria-errormessage="${id}"]`)) {
    marked.removeAttribute('aria-invalid');
    marked.removeAttribute('aria-errormessage');
  }
  const culprit = document.getElementById(`set-${field}`);
  culprit?.setAttribute('aria-invalid', 'true');
  culprit?.setAttribute('aria-errormessage', id);
  culprit?.closest('details')?.setAttribute('open', '');
}
