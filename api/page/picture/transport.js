// The sound, the play button, and the waveform along which one scrubs.
import { find, penOf, say } from '../dom.js';
import { clock, reason } from '../words.js';

const button = find('play', HTMLButtonElement);
const scrubber = find('scrubber', HTMLElement);
const canvas = find('waveform', HTMLCanvasElement);
const volume = find('volume', HTMLInputElement);

/** @param {number[]} levels @param {number} share of the way, at which the playhead stands */
function drawWaveform(levels, share) {
  const width = (canvas.width = Math.round(canvas.clientWidth * devicePixelRatio));
  const height = (canvas.height = Math.round(canvas.clientHeight * devicePixelRatio));
  if (!levels.length) return;
  const pen = penOf(canvas);
  const unit = Math.max(Math.round(devicePixelRatio), 1);
  const head = Math.round(share * (width - 2 * unit));
  for (let x = 0; x < width; x += 4 * unit) {
    const bar = Math.max(levels[Math.floor((x / width) * levels.length)] * 0.64 * height, unit);
    pen.fillStyle = x < head ? '#3f9c5e' : '#3b4449';
    pen.fillRect(x, Math.round((height - bar) / 2), 2 * unit, Math.round(bar));
  }
  pen.fillStyle = '#dde3e4';
  pen.fillRect(head, 0, 2 * unit, height);
}

/** Sends `change` when it starts, stops or is moved by hand. */
export class Transport extends EventTarget {
  /** @param {() => number} fps */
  constructor(fps) {
    super();
    this.audio = new Audio();
    this.seconds = 0;
    /** @type {number[]} */
    this.levels = [];
    /** Kept here while paused, so that scrubbing works where the browser cannot play the file. */
    this.rest = 0;
    /** The playhead only stands at a moment that was picked for show, and playing begins at 0. */
    this.untouched = true;
    this.playing = false;

    this.audio.onplay = () => this.follow();
    this.audio.onpause = () => {
      if (this.playing) this.rest = this.audio.ended ? this.rest : this.audio.currentTime;
      this.setPlaying(false);
    };
    volume.oninput = () => (this.audio.volume = volume.valueAsNumber);
    this.audio.volume = volume.valueAsNumber;
    button.onclick = () => this.toggle();
    scrubber.onpointerdown = (event) => {
      scrubber.setPointerCapture(event.pointerId);
      this.point(event);
    };
    scrubber.onpointermove = (event) => scrubber.hasPointerCapture(event.pointerId) && this.point(event);
    scrubber.onkeydown = (event) => this.press(event, event.shiftKey ? 1 / fps() : 1);
    new ResizeObserver(() => this.display()).observe(scrubber);
  }

  /** @param {import('../form/files.js').Track | null} sound */
  load(sound) {
    const { file, clip, levels, moment } = sound ?? { file: null, clip: null, levels: [], moment: 0 };
    this.audio.pause();
    URL.revokeObjectURL(this.audio.src);
    if (file) this.audio.src = URL.createObjectURL(clip?.part?.file ?? file);
    this.seconds = clip?.seconds ?? 0;
    this.levels = levels;
    this.rest = moment;
    this.untouched = true;
    button.disabled = !clip;
    scrubber.setAttribute('aria-valuemax', this.seconds.toFixed(2));
    say('length', clock(this.seconds));
    this.setPlaying(false);
  }

  position() {
    return this.playing ? this.audio.currentTime : this.rest;
  }

  async toggle() {
    if (!this.audio.paused) {
      this.audio.pause();
      return;
    }
    this.audio.currentTime = this.untouched || this.rest > this.seconds - 0.1 ? 0 : this.rest;
    this.untouched = false;
    try {
      await this.audio.play();
    } catch (error) {
      if (error instanceof DOMException && error.name === 'AbortError') return; // paused meanwhile
      this.audio.pause();
      say('files-error', `This browser cannot play the file: ${reason(error)}`);
    }
  }

  /** @param {number} seconds */
  seek(seconds) {
    this.untouched = false;
    this.rest = Math.max(0, Math.min(seconds, this.seconds));
    if (this.playing) this.audio.currentTime = this.rest;
    this.setPlaying(this.playing);
  }

  /** @param {PointerEvent} event */
  point(event) {
    const { left, width } = scrubber.getBoundingClientRect();
    this.seek(((event.clientX - left) / width) * this.seconds);
  }

  /** @param {KeyboardEvent} event @param {number} step */
  press(event, step) {
    /** @type {Record<string, number | undefined>} */
    const moves = {
      ArrowLeft: -step, ArrowDown: -step, ArrowRight: step, ArrowUp: step,
      PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity,
    };
    const move = moves[event.key];
    if (move) this.seek(this.position() + move);
    else if (event.key === ' ') button.click();
    else return;
    event.preventDefault();
  }

  /** @param {boolean} playing */
  setPlaying(playing) {
    this.playing = playing;
    button.setAttribute('aria-label', playing ? 'Pause' : 'Play');
    // Not while it plays, or a screen reader would talk over the sound.
    scrubber.setAttribute('aria-valuenow', this.position().toFixed(2));
    scrubber.setAttribute('aria-valuetext', clock(this.position()));
    this.display();
    this.dispatchEvent(new Event('change'));
  }

  async follow() {
    this.setPlaying(true);
    while (this.playing) {
      await new Promise(requestAnimationFrame);
      this.display();
    }
  }

  display() {
    say('position', clock(this.position()));
    drawWaveform(this.levels, this.position() / this.seconds);
  }
}
