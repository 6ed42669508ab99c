// The microphone, drawn by a live scope on the server. Each piece of sound is answered with the
// frames that it completes, so one connection is enough.
import { formOf, request } from '../api.js';
import { frameRate } from '../form/settings.js';
import { pause } from '../timing.js';
import { report, screenValues, showFrame } from './screen.js';
import { readFrames } from './tar.js';

const MOST_FPS = 60;
const MOST_BACKLOG = 0.1; // seconds; a slow server misses sound, and does not fall behind
const RETRY_MS = 1000;
const REFUSALS = {
  NotAllowedError: 'The browser was not allowed to use the microphone.',
  NotFoundError: 'There is no microphone.',
};

/** The filters that suit a call would flatten music. */
async function openStream() {
  if (!navigator.mediaDevices) throw new Error('A browser gives the microphone only to localhost and HTTPS.');
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, channelCount: 2 };
  return navigator.mediaDevices.getUserMedia({ audio }).catch((error) => {
    throw new Error(REFUSALS[/** @type {keyof REFUSALS} */ (error.name)] ?? `The microphone: ${error.message}`);
  });
}

/** Sends `change` when it is switched on or off. */
export class Microphone extends EventTarget {
  /** @param {import('../form/settings.js').Settings} settings */
  constructor(settings) {
    super();
    this.settings = settings;
    /** @type {MediaStream | null} */
    this.stream = null;
    /** @type {Float32Array[]} */
    this.blocks = [];
    this.path = '';
    this.isOutdated = false;
    settings.addEventListener('change', () => (this.isOutdated = true));
    addEventListener('pagehide', () => {
      this.stop();
      this.closeScope();
    });
  }

  /** Settled once it has been switched off again. */
  async listen() {
    const stream = await openStream();
    const context = new AudioContext();
    const [track] = stream.getAudioTracks();
    try {
      const channels = /** @type {{channelCount?: number}} */ (track.getSettings()).channelCount === 2 ? 2 : 1;
      await this.tap(context, stream, channels);
      track.onended = () => this.stop();
      this.stream = stream;
      this.dispatchEvent(new Event('change'));
      while (this.stream) await this.step({ encoding: 'f32le', rate: context.sampleRate, channels });
    } finally {
      track.stop();
      context.close();
      this.closeScope();
    }
  }

  stop() {
    this.stream = null;
    this.dispatchEvent(new Event('change'));
  }

  /** @param {AudioContext} context @param {MediaStream} stream @param {number} channelCount */
  async tap(context, stream, channelCount) {
    await context.audioWorklet.addModule('page/audio/tap.js');
    const node = new AudioWorkletNode(context, 'tap', { numberOfOutputs: 0, channelCount });
    node.channelCountMode = 'explicit';
    node.port.onmessage = ({ data }) => {
      this.blocks.push(data);
      if ((this.blocks.length * data.length) / channelCount > MOST_BACKLOG * context.sampleRate) this.blocks.shift();
    };
    context.createMediaStreamSource(stream).connect(node);
  }

  /** @param {import('../api.js').Values} format */
  async step(format) {
    try {
      if (this.settings.order && (this.isOutdated || !this.path)) await this.openScope(format);
      await Promise.all([this.feed(), pause(1000 / MOST_FPS)]);
    } catch (error) {
      if (this.stream) report(error);
      this.closeScope();
      await pause(RETRY_MS);
    }
  }

  /**
   * A patch could not bring a new cover, so any change makes a new scope.
   * @param {import('../api.js').Values} format
   */
  async openScope(format) {
    const { settings } = this;
    this.isOutdated = false;
    const fps = Math.min(frameRate(settings.resolved.fps), MOST_FPS);
    const { cover } = settings.files;
    const body = formOf(cover ? [['image', cover.small]] : [], { ...screenValues(settings), fps, ...format });
    const { id } = await (await request('v1/scopes', { method: 'POST', body })).json();
    this.closeScope();
    this.path = `v1/scopes/${id}`;
    report(settings.problem);
  }

  async feed() {
    if (!this.path || !this.blocks.length) return;
    const body = new Blob(this.blocks.splice(0));
    const headers = { Accept: 'application/x-tar' };
    const answer = await request(`${this.path}/pcm`, { method: 'POST', headers, body });
    /** @type {Blob[]} */
    const frames = [];
    await readFrames(answer, (png) => frames.push(png));
    if (frames.length) await showFrame(frames[frames.length - 1], () => this.stream !== null);
  }

  /** The request outlives the page. If it fails, the server ends the idle scope by itself. */
  closeScope() {
    if (this.path) fetch(this.path, { method: 'DELETE', keepalive: true }).catch(() => null);
    this.path = '';
  }
}
