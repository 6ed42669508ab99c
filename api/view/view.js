// A live scope's picture alone. It reads the stream itself, since an <img> does not tell when its
// stream has ended. This text stands inside the page's script element.

const RETRY_MS = 1000;
const BLANK_MS = 2 * RETRY_MS; // after a stream's end, unless the next brings a picture
const SILENCE_MS = 15000; // after which the connection may be dead, and is opened again
const PNG_END = [0, 0, 0, 0, 0x49, 0x45, 0x4e, 0x44, 0xae, 0x42, 0x60, 0x82];
const PNG_START = 0x89; // which the text between two pictures never holds

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector('canvas'));
const surface = /** @type {ImageBitmapRenderingContext} */ (canvas.getContext('bitmaprenderer'));
const streamPath = location.pathname.replace(/\/view$/, canvas.dataset.shared === 'true' ? '' : '/stream');

/** @type {Blob | null} The newest picture that is not yet being decoded. */
let waiting = null;
let isDecoding = false;
let blanking = 0; // a timer, or 0 if no stream has ended since the last picture

async function showWaiting() {
  if (isDecoding) return;
  isDecoding = true;
  try {
    while (waiting) {
      const png = waiting;
      waiting = null;
      clearTimeout(blanking);
      blanking = 0;
      const picture = await createImageBitmap(png);
      if (canvas.width !== picture.width) canvas.width = picture.width;
      if (canvas.height !== picture.height) canvas.height = picture.height;
      surface.transferFromImageBitmap(picture);
    }
  } finally {
    isDecoding = false;
  }
}

/** Cuts the stream into PNGs, at the chunk that ends each. */
class Cutter {
  constructor() {
    /** @type {Uint8Array[]} */
    this.parts = [];
    this.recent = new Uint8Array(0); // the bytes before the present block, in case the end is cut in two
  }

  /**
   * @param {Uint8Array} block
   * @param {number} index
   */
  endsAt(block, index) {
    return PNG_END.every((byte, i) => {
      const at = index - (PNG_END.length - 1) + i;
      return (at < 0 ? this.recent[this.recent.length + at] : block[at]) === byte;
    });
  }

  /**
   * Returns the last picture that the block completes, or null.
   * @param {Uint8Array} block
   */
  add(block) {
    let picture = null;
    for (let first = 0; first < block.length;) {
      if (this.parts.length === 0) first = block.indexOf(PNG_START, first);
      if (first < 0) break;
      const last = PNG_END[PNG_END.length - 1];
      let end = block.indexOf(last, first);
      while (end >= 0 && !this.endsAt(block, end)) end = block.indexOf(last, end + 1);
      this.parts.push(block.subarray(first, end < 0 ? block.length : end + 1));
      if (end < 0) break;
      picture = this.parts;
      this.parts = [];
      first = end + 1;
    }
    this.recent = Uint8Array.of(...this.recent, ...block.subarray(-PNG_END.length)).subarray(-PNG_END.length);
    return picture && new Blob(picture, {type: 'image/png'});
  }
}

/** Shows one stream to its end. Returns whether it was we who gave up on it. */
async function watch() {
  const control = new AbortController();
  let timer = setTimeout(() => control.abort(), SILENCE_MS);
  try {
    const answer = await fetch(location.origin + streamPath, {signal: control.signal, cache: 'no-store'});
    if (!answer.ok || !answer.body) return false;
    const reader = answer.body.getReader();
    const cutter = new Cutter();
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      clearTimeout(timer);
      timer = setTimeout(() => control.abort(), SILENCE_MS);
      waiting = cutter.add(read.value) ?? waiting;
      showWaiting();
    }
    return false;
  } catch {
    return control.signal.aborted;
  } finally {
    clearTimeout(timer);
    control.abort();
  }
}

/** Without a stream it shows nothing, rather than a frozen trace. */
async function run() {
  for (;;) {
    if (await watch()) continue;
    blanking ||= setTimeout(() => surface.transferFromImageBitmap(null), BLANK_MS);
    await new Promise(resolve => setTimeout(resolve, RETRY_MS));
  }
}

run();
