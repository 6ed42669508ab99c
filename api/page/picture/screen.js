// The screen: the frame's outline, which frames to ask for, and showing them.
import { find, penOf, say } from '../dom.js';
import { blame } from '../form/controls.js';
import { markFormula } from '../form/editor.js';
import { RESULT_ONLY } from '../form/settings.js';
import { secondsOf } from '../words.js';

/** @typedef {import('../form/settings.js').Settings} Settings */

const screen = find('screen', HTMLElement);
const frame = find('frame', HTMLElement);
const canvas = find('picture', HTMLCanvasElement);
const pen = penOf(canvas);

/**
 * Gives the frame the video's shape, as large as the screen allows.
 * @param {Settings} settings
 */
export function fitFrame({ resolved: { width, height, background } }) {
  frame.classList.toggle('upright', Number(height) >= Number(width));
  const scale = Math.min(screen.clientWidth / Number(width), screen.clientHeight / Number(height));
  frame.style.width = `${Math.round(Number(width) * scale)}px`;
  frame.style.height = `${Math.round(Number(height) * scale)}px`;
  frame.classList.toggle('clear', background === 'transparent');
  frame.style.backgroundColor = background === 'transparent' ? '' : `#${background}`;
  say('frame-size', `${width} × ${height}`);
}

/**
 * The settings for a frame with no more pixels than the screen shows. The look does not depend on
 * the size.
 * @param {Settings} settings valid ones
 * @param {number} sharpness 1 for all of the screen's pixels
 */
export function screenValues({ order, resolved, table }, sharpness = 1) {
  /** @type {import('../api.js').Values} */
  const values = { ...order };
  for (const name of [...RESULT_ONLY, 'size']) delete values[name];
  if (resolved.scene !== 'isodynamic') values.fps = resolved.fps;
  const sides = [Number(resolved.width), Number(resolved.height)];
  const shrink = Math.min((Math.min(devicePixelRatio, 2) * frame.clientWidth) / sides[0], 1) * sharpness;
  [values.width, values.height] = sides.map((side) => Math.max(Math.round(side * shrink), table.width.minimum ?? 1));
  return values;
}

/**
 * How much of the picture the video's fades leave. A few frames from its middle cannot have them.
 * @param {Settings} settings @param {number} seconds
 */
export function fadeAt({ order, resolved, files }, seconds) {
  const start = secondsOf(resolved.start);
  const clip = files.sound?.clip;
  const end = Math.min(start + (secondsOf(resolved.duration) || Infinity), clip?.part?.of ?? clip?.seconds ?? Infinity);
  /** @param {number} distance @param {number} length */
  const ramp = (distance, length) => (length > 0 && distance >= 0 ? Math.min(distance / length, 1) : 1);
  return ramp(seconds - start, secondsOf(order?.fade_in ?? 0)) * ramp(end - seconds, secondsOf(order?.fade_out ?? 0));
}

/** @param {Blob} png @param {() => boolean} isWanted asked once it is decoded @param {number} fade */
export async function showFrame(png, isWanted, fade = 1) {
  const picture = await createImageBitmap(png);
  if (isWanted()) {
    if (canvas.width !== picture.width) canvas.width = picture.width;
    if (canvas.height !== picture.height) canvas.height = picture.height;
    clearScreen();
    pen.globalAlpha = 1;
    pen.fillStyle = frame.style.backgroundColor || 'transparent';
    if (fade < 1) pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.globalAlpha = fade;
    pen.drawImage(picture, 0, 0);
  }
  picture.close();
}

/** @param {unknown} error why there is no new frame, or null @param {string} note */
export function report(error, note = '') {
  blame('picture-error', error);
  markFormula(error);
  say('picture-note', note);
}

export function clearScreen() {
  pen.clearRect(0, 0, canvas.width, canvas.height);
}

/** @param {() => void} listener also called once at first */
export function onScreenResize(listener) {
  new ResizeObserver(listener).observe(screen);
}
