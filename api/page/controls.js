// One control for each setting of /v1/info.
import { Problem } from './api.js';
import { find, make, say } from './dom.js';
import { BESIDE_RENDER, COMMON, FOLDED, SLIDERS } from './layout.js';

/**
 * @typedef {import('./api.js').Value} Value
 * @typedef {import('./settings.js').Settings} Settings
 * @typedef {(value: Value) => void} Taker
 * @typedef {{element: HTMLElement, show: Taker}} Widget
 */

const SLIDER_STEPS = 120;

/** @param {Taker} set @returns {Widget} */
function textBox(set) {
  const element = make('input', { type: 'text', spellcheck: false, autocapitalize: 'off' });
  let typing = false;
  element.oninput = () => (typing = true);
  element.onblur = () => (typing = false);
  element.onchange = () => {
    typing = false;
    set(element.value.trim());
  };
  return { element, show: (value) => typing || (element.value = String(value)) };
}

/** @param {Taker} set @returns {Widget} */
function toggle(set) {
  const element = make('input', { type: 'checkbox' });
  element.onchange = () => set(element.checked);
  return { element, show: (value) => (element.checked = value === true) };
}

/** @param {Taker} set @param {string[]} choices @returns {Widget} */
function menu(set, choices) {
  const options = choices.map((choice) => new Option(choice));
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
      const share = Math.max((Number(shown) - low) / (high - low), 0);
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
  const set = (value) => settings.set(name, value);
  if (choices) return [menu(set, choices)];
  if (type === 'boolean') return [toggle(set)];
  if (type === 'color') return [swatch(set), textBox(set)];
  return travel ? [slider(set, travel), textBox(set)] : [textBox(set)];
}

/** @param {Settings} settings @param {string} name */
function control(settings, name) {
  const { help, range } = settings.table[name];
  const widgets = widgetsFor(settings, name);
  const elements = widgets.map(({ element }) => element);
  const label = make('label', { htmlFor: `set-${name}` }, name);
  for (const element of elements) {
    element.title = label.title = `${help}\nValues: ${range}`;
    element.setAttribute('aria-label', name);
  }
  elements[elements.length - 1].id = label.htmlFor;

  const row = make('div', { className: 'control' }, label, ...elements);
  settings.addEventListener('change', () => {
    const value = settings.values()[name];
    for (const { show } of widgets) show(value);
    row.classList.toggle('given', String(value) !== String(settings.standard[name]));
  });
  return row;
}

/** @param {Settings} settings */
function presetKeys(settings) {
  const keys = (settings.table.preset.choices ?? []).map((preset) => {
    const values = Object.entries(settings.implied('preset', preset));
    const title = values.map(([name, value]) => `${name}=${value}`).join('\n');
    const onclick = () => settings.set('preset', preset);
    return make('button', { value: preset, title, onclick }, preset);
  });
  settings.addEventListener('change', () => {
    const { preset } = settings.values();
    for (const key of keys) key.setAttribute('aria-pressed', String(key.value === preset));
  });
  return make('div', { id: 'presets', className: 'keys' }, ...keys);
}

/**
 * The controls show their values at the next `change`.
 * @param {Settings} settings
 */
export function buildControls(settings) {
  /** @param {string[]} names */
  const controls = (names) => names.map((name) => control(settings, name));
  /** @param {string[]} names */
  const rows = (names) => make('div', { className: 'rows' }, ...controls(names));
  const placed = ['preset', ...BESIDE_RENDER, ...COMMON, ...Object.values(FOLDED).flat()];
  const More = Object.keys(settings.table).filter((name) => !placed.includes(name));

  find('result-controls', HTMLElement).append(...controls(BESIDE_RENDER));
  find('controls', HTMLElement).append(
    make('section', {}, make('h2', {}, 'Preset'), presetKeys(settings)),
    make('section', {}, make('h2', {}, 'Beam'), rows(COMMON)),
    ...Object.entries({ ...FOLDED, More }).map(([title, names]) =>
      make('details', {}, make('summary', {}, title), rows(names)),
    ),
  );
  find('reset', HTMLButtonElement).onclick = () => settings.reset();
}

/**
 * Shows an error in the element `id`, and marks the control that it blames.
 * @param {string} id
 * @param {unknown} error null to take both back
 */
export function blame(id, error) {
  say(id, error instanceof Error ? error.message : '');
  for (const marked of document.querySelectorAll(`[aria-errormessage="${id}"]`)) {
    marked.removeAttribute('aria-invalid');
    marked.removeAttribute('aria-errormessage');
  }
  const culprit = error instanceof Problem ? document.getElementById(`set-${error.field}`) : null;
  culprit?.setAttribute('aria-invalid', 'true');
  culprit?.setAttribute('aria-errormessage', id);
  culprit?.closest('details')?.setAttribute('open', '');
}
