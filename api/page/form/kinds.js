// What a dropped file is, by its name and its first bytes.
import { withoutEnding } from '../words.js';

/** @typedef {'song' | 'cover' | 'captions' | 'formula' | 'layers' | 'unknown' | 'other'} Guess */

const PICTURE = /\.(jpe?g|png|webp|gif|heic|heif|avif|tiff?|bmp|svg)$/i;
const CAPTIONS = /\.(srt|vtt|lrc|ass|ssa|sbv|ttml)$/i; // the server says which of them to convert
const AUDIO = /\.(wav|w64|rf64|aif[fc]?|flac|mp[23]|m4a|aac|og[ag]|opus|wma|caf|wv|ape|tta|ac3|ds?ff?|mka)$/i;
const NO_AUDIO = /\.(pdf|docx?|rtf|zip|rar|7z|cue|log|nfo|m3u8?|midi?|asd|als|flp|rpp|ini|db)$/i;
const NAMES_OF_A_MIX = ['mix(down)?', 'master', 'song'].map((word) => RegExp(`(^|[^a-z])${word}([^a-z]|$)`, 'i'));

/** @param {string} name @returns {boolean} for .DS_Store and ._take.wav, but not for "...And Then.mp3" */
export function isHidden(name) {
  return /^\._|^\.\w+$/.test(name);
}

/** @param {File} file @returns {Promise<Guess>} an unknown one may be audio, which the server decides */
export async function kindOf(file) {
  const { name, type } = file;
  if (NO_AUDIO.test(name) || isHidden(name)) return 'other';
  if (type.startsWith('image/') || PICTURE.test(name)) return 'cover';
  if (CAPTIONS.test(name)) return 'captions';
  if (/^(audio|video)\//.test(type) || AUDIO.test(name)) return 'song';
  if (!/\.(txt|json)$/i.test(name)) return type.startsWith('text/') ? 'other' : 'unknown';
  const text = (await file.slice(0, 1 << 16).text()).replaceAll('\0', '');
  if (/\.json$/i.test(name)) return /^\s*\[.*"type"/is.test(text) ? 'layers' : 'other';
  return text.includes('-->') ? 'captions' : /\b[rgb]\s*=/.test(text) ? 'formula' : 'other';
}

/**
 * A word that several names have, as in "My Song - Bass", tells nothing.
 * @param {File[]} audio @returns {File | null} the one that is named like the mix of the others
 */
export function mixAmong(audio) {
  const matches = NAMES_OF_A_MIX.map((word) => audio.filter(({ name }) => word.test(withoutEnding(name))));
  return matches.find((files) => files.length === 1)?.[0] ?? null;
}
