// What each setting's control is called, and where it stands. A setting that is not named here
// appears under "Expert", by its own name.

/** @type {Record<string, Record<string, string>>} for each place in the page, its settings' labels */
export const PLACES = {
  words: { title: 'Title', subtitle: 'Subtitle' },
  look: { color: 'Colour', intensity: 'Brightness', glow: 'Glow', scale: 'Size of figure', image_dim: 'Darken cover' },
};

/** @type {Record<string, Record<string, string>>} the same for each fold */
export const FOLDS = {
  'Cover and layout': {
    layout: 'Layout', image_fit: 'Cover fit', image_blur: 'Blur cover', background: 'Background', font: 'Font',
    split: 'A wave per channel', columns: 'Columns', labels: 'Show names',
  },
  Line: {
    look: 'Drawn with', sigma: 'Thickness', tau_ms: 'Afterglow, ms', graticule: 'Measuring grid', opacity: 'Opacity',
    pen_width: 'Hard edge', scatter: 'Shake', seed: 'Shake pattern',
  },
  Shape: {
    mode: 'Figure', sweep_ms: 'Time across, ms', trigger_level: 'Trigger level', trigger_channel: 'Trigger channel',
    delay_ms: 'Open up, ms', rotate: 'Rotate', offset_x: 'Move right', offset_y: 'Move up',
    flip_x: 'Mirror', flip_y: 'Upside down', swap: 'Swap x and y',
  },
  'What it reacts to': {
    gain: 'Sensitivity', compress: 'Lift quiet parts', auto_gain: 'Fill the frame', highpass: 'Ignore below, Hz',
    lowpass: 'Ignore above, Hz', mix: 'Mix to mono',
  },
  'Length and file': {
    start: 'Start at', duration: 'Length', fade_in: 'Fade in, s', fade_out: 'Fade out, s', format: 'File type',
    quality: 'Quality', fps: 'Frames a second', width: 'Width', height: 'Height',
  },
  Expert: {
    scene: 'Scene', map: 'Channel map', z_min: 'Dark at', z_max: 'Bright at', upsample: 'Upsampling',
    box: 'Figure’s box', layers: 'Layers (JSON)', data: 'Formula data', precision: 'Precision', triangle: 'Triangle',
    span: 'Span', tolerance: 'Tolerance', encoder: 'Encoder', crf: 'CRF', png: 'PNG packing', paced: 'Paced',
  },
};

/** These are set by the styles, the sizes, the files and the formula's editor. */
export const ELSEWHERE = ['preset', 'size', 'image', 'formula'];

/** @type {Record<string, string | undefined>} */
export const LABELS = Object.assign({}, ...Object.values(PLACES), ...Object.values(FOLDS));

/** @type {Record<string, string | undefined>} */
export const HINTS = { title: 'The track’s name', subtitle: 'Artist or episode', font: 'Inter' };

/** @type {Record<string, Record<string, string | undefined> | undefined>} */
export const CHOICES = {
  layout: { full: 'Full frame', card: 'Card' },
  image_fit: { cover: 'Fill the frame', contain: 'Show all of it' },
  look: { neon: 'Neon', tube: 'A glowing tube', ink: 'Ink' },
  mode: {
    auto: 'Automatic', xy: 'Left against right', sweep: 'Sweep', goniometer: 'Stereo meter', orbit: 'Orbit',
    wave: 'Wave',
  },
  format: {
    mp4: 'MP4 video', webm: 'WebM video', mov: 'ProRes video', gif: 'GIF loop', webp: 'WebP loop', png: 'PNG picture',
    jpg: 'JPEG picture', tar: 'PNG frames (tar)', rgb: 'Raw frames',
  },
  quality: { draft: 'Draft', good: 'Good', best: 'Best' },
  scene: { scope: 'The sound', isodynamic: 'Isodynamic map', formula: 'A formula' },
};

export const SIZES = [
  { size: '', label: 'Wide', use: 'YouTube' },
  { size: 'square', label: 'Square', use: 'Posts' },
  { size: 'story', label: 'Upright', use: 'Stories' },
  { size: '720p', label: 'Small', use: '720p' },
  { size: '4k', label: 'Large', use: '4K' },
];

/**
 * The useful part of a setting's range; any other value can be typed. A `power` above 1 gives more
 * of the slider's travel to small values.
 * @type {Record<string, {low: number, high: number, power: number} | undefined>}
 */
export const SLIDERS = {
  intensity: { low: 0, high: 20, power: 3 },
  glow: { low: 0, high: 2, power: 2 },
  sigma: { low: 0, high: 10, power: 2 },
  tau_ms: { low: 0, high: 500, power: 3 },
  scale: { low: 0.1, high: 4, power: 2 },
  highpass: { low: 0, high: 2000, power: 3 },
  lowpass: { low: 0, high: 16000, power: 3 },
  compress: { low: 0, high: 60, power: 1 },
  gain: { low: 0, high: 16, power: 3 },
  delay_ms: { low: 0, high: 20, power: 2 },
  sweep_ms: { low: 1, high: 200, power: 3 },
  trigger_level: { low: -1, high: 1, power: 1 },
  rotate: { low: -180, high: 180, power: 1 },
  offset_x: { low: -2, high: 2, power: 1 },
  offset_y: { low: -2, high: 2, power: 1 },
  pen_width: { low: 0, high: 20, power: 2 },
  scatter: { low: 0, high: 20, power: 2 },
  opacity: { low: 0, high: 1, power: 1 },
  image_dim: { low: 0, high: 1, power: 1 },
  image_blur: { low: 0, high: 120, power: 2 },
  fade_in: { low: 0, high: 12, power: 1 },
  fade_out: { low: 0, high: 12, power: 1 },
};
