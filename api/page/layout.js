// Where each setting's control stands. A setting that is not named here appears under "More".

export const BESIDE_RENDER = ['format', 'quality', 'width', 'height', 'fps', 'start', 'duration'];

export const COMMON = ['look', 'color', 'intensity', 'glow', 'sigma', 'tau_ms', 'scale', 'auto_gain', 'graticule'];

/** @type {Record<string, string[]>} */
export const FOLDED = {
  Mode: ['mode', 'delay_ms', 'sweep_ms', 'trigger_level', 'trigger_channel'],
  Signal: ['mix', 'highpass', 'lowpass', 'compress', 'gain', 'upsample', 'map', 'z_min', 'z_max'],
  Geometry: ['rotate', 'offset_x', 'offset_y', 'swap', 'flip_x', 'flip_y'],
  Texture: ['background', 'pen_width', 'scatter', 'seed'],
};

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
};
