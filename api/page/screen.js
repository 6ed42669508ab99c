// The screen: which frames to ask for, and showing them.
import { find, penOf } from './dom.js';
import { RESULT_ONLY } from './settings.js';

const canvas = find('picture', HTMLCanvasElement);
const pen = penOf(canvas);

/**
 * The settings in force, for a frame with no more pixels than the screen shows. The look does not
 * depend on the size. A size that the server will refuse is left for it to explain.
 * @param {import('./settings.js').Settings} settings
 * @param {number} sharpness 1 for all of the screen's pixels
 */
export function screenValues(settings, sharpness = 1) {
  const values = settings.values();
  for (const name of RESULT_ONLY) delete values[name];
  const sides = [Number(values.width), Number(values.height)];
  const { minimum = 1, maximum = Infinity } = settings.table.width;
  if (sides.every((side) => Number.isInteger(side) && side >= minimum && side <= maximum)) {
    const density = Math.min(devicePixelRatio, 2);
    const fit = density * Math.min(canvas.clientWidth / sides[0], canvas.clientHeight / sides[1]);
    const shrink = Math.min(fit, 1) * sharpness;
    [values.width, values.height] = sides.map((side) => Math.max(Math.round(side * shrink), minimum));
  }
  return values;
}

/** @param {Blob} png @param {() => boolean} isWanted asked once it is decoded */
export async function showFrame(png, isWanted) {
  const frame = await createImageBitmap(png);
  if (isWanted()) {
    if (canvas.width !== frame.width) canvas.width = frame.width;
    if (canvas.height !== frame.height) canvas.height = frame.height;
    clearScreen();
    pen.drawImage(frame, 0, 0);
  }
  frame.close();
}

export function clearScreen() {
  pen.clearRect(0, 0, canvas.width, canvas.height);
}

/** @param {() => void} listener also called once at first */
export function onScreenResize(listener) {
  new ResizeObserver(listener).observe(canvas);
}
