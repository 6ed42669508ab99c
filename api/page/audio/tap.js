// Runs on the browser's audio thread, and hands each block of the microphone's samples to the page.

/** @type {any} TypeScript has no types for that thread */
const thread = globalThis;

thread.registerProcessor('tap', class extends thread.AudioWorkletProcessor {
  /** @param {Float32Array[][]} inputs */
  process([channels]) {
    if (channels.length) {
      const values = new Float32Array(channels.length * channels[0].length);
      for (let i = 0; i < values.length; i++)
        values[i] = channels[i % channels.length][Math.floor(i / channels.length)];
      this.port.postMessage(values, [values.buffer]);
    }
    return true;
  }
});
