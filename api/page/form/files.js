// The files that a video is made from, sorted by kind.
import { decode } from '../audio/decode.js';
import { mix } from '../audio/mix.js';
import { synthesise } from '../audio/samples.js';
import { survey } from '../audio/survey.js';
import { reason } from '../words.js';
import { embeddedCover, openCover } from './cover.js';
import { kindOf, mixAmong } from './kinds.js';

/**
 * @typedef {import('../audio/samples.js').Sample} Sample
 * @typedef {'song' | 'stems' | 'cover' | 'captions'} Kind
 *
 * @typedef {object} Track
 * @property {File} file
 * @property {import('../audio/clip.js').Clip | null} clip null where only the server can read the file
 * @property {string} fault why that is so
 * @property {number[]} levels its outline, from 0 to 1
 * @property {number} moment where to show it first
 * @property {string} style the one that suits it
 * @property {Sample} [sample]
 */

/** @param {File} file @returns {Promise<Track>} */
async function openTrack(file) {
  try {
    const clip = await decode(file);
    return { file, clip, fault: '', ...(await survey(clip)) };
  } catch (error) {
    return { file, clip: null, fault: reason(error), levels: [], moment: 0, style: 'glow' };
  }
}

/** Sends `busy` when it begins to read files, and `change` when it has. Changes take their turns. */
export class Files extends EventTarget {
  constructor() {
    super();
    /** @type {Track | null} */
    this.song = null;
    /** @type {Track[]} */
    this.stems = [];
    /** @type {import('./cover.js').Cover | null} */
    this.cover = null;
    /** @type {File | null} */
    this.captions = null;
    /** @type {Track | null} what is heard: the song, or else the sum of the stems */
    this.sound = null;
    /** @type {Track[]} */
    this.summed = [];
    this.error = '';
    /** @type {string[]} the names of those in the last change that are of no use */
    this.skipped = [];
    /** @type {symbol | null} new after each change, and null during one */
    this.edition = null;
    this.turn = Promise.resolve();
    /** @type {(name: string, text: string) => void} takes a file that is a setting's text */
    this.onText = () => undefined;
  }

  /** @param {() => unknown} alter */
  change(alter) {
    this.turn = this.turn.then(async () => {
      this.edition = null;
      this.dispatchEvent(new Event('busy'));
      this.error = '';
      this.skipped = [];
      try {
        await alter();
        await this.findSound();
      } catch (error) {
        this.error = `A file could not be read: ${reason(error)}`;
      }
      this.edition = Symbol();
      this.dispatchEvent(new Event('change'));
    });
  }

  async findSound() {
    const clips = this.stems.flatMap(({ clip }) => clip ?? []);
    if (this.song || !clips.length) this.sound = this.song;
    else if (this.summed !== this.stems) this.sound = await openTrack(await mix(clips));
    this.summed = this.song ? [] : this.stems;
  }

  /** @param {File[]} files @param {Kind} [slot] what the audio among them is, if the user has said so */
  add(files, slot) {
    const inOrder = [...files].sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
    this.change(async () => {
      const audio = [];
      const kinds = await Promise.all(inOrder.map(kindOf));
      const takesUnknown = slot === 'stems' || !kinds.includes('song');
      for (const [i, file] of inOrder.entries()) {
        const kind = kinds[i];
        if (kind === 'song' || (kind === 'unknown' && takesUnknown)) audio.push(file);
        else if (kind === 'other' || kind === 'unknown') this.skipped.push(file.name);
        else if (kind === 'cover') this.cover = await openCover(file);
        else if (kind === 'captions') this.captions = file;
        else this.onText(kind, await file.text());
      }
      await this.addAudio(audio, slot === 'stems' || audio.length > 1);
    });
  }

  /** @param {File[]} audio @param {boolean} areStems except for one that is named like their mix */
  async addAudio(audio, areStems) {
    if (!audio.length) return;
    const song = !areStems ? audio[0] : audio.length > 1 ? mixAmong(audio) : null;
    if (song) await this.setSong(await openTrack(song));
    else if (this.song?.sample) await this.setSong(null);
    for (const file of audio.filter((other) => other !== song))
      this.stems = [...this.stems.filter((stem) => stem.file.name !== file.name), await openTrack(file)];
  }

  /** @param {Track | null} track */
  async setSong(track) {
    this.song = track;
    if (!this.cover?.file) this.cover = track && !track.sample ? await embeddedCover(track.file) : null;
  }

  /** @param {Sample} sample */
  useSample(sample) {
    this.change(async () => {
      const track = await openTrack(synthesise(sample));
      this.stems = [];
      await this.setSong({ ...track, sample, moment: sample.moment, style: sample.style });
    });
  }

  /** @param {Track} track the song becomes a stem, or a stem the song */
  switchRole(track) {
    this.change(async () => {
      const others = this.stems.filter((stem) => stem !== track);
      this.stems = this.song && !this.song.sample ? [...others, this.song] : others;
      await this.setSong(track === this.song ? null : track);
    });
  }

  /** @param {object} item a track, the cover or the captions */
  remove(item) {
    this.change(async () => {
      if (item === this.cover) this.cover = null;
      else if (item === this.captions) this.captions = null;
      else if (item === this.song) await this.setSong(null);
      else this.stems = this.stems.filter((stem) => stem !== item);
    });
  }

  /**
   * Those that a request uses. The server refuses any other.
   * @param {import('../api.js').Values} values
   */
  usedBy({ scene = 'scope', layers = '' }) {
    if (scene === 'isodynamic') return { tracks: [], cover: null, captions: null };
    const drawsStems = layers ? /stem\d/i.test(String(layers)) : scene === 'scope';
    /** @type {[string, Track][]} */
    const tracks = drawsStems || !this.song ? this.stems.map((stem) => ['stem', stem]) : [];
    if (this.song) tracks.unshift(['audio', this.song]);
    return { tracks, cover: this.cover, captions: this.captions };
  }
}
