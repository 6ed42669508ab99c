// The frames in a tar, as they arrive.

const BLOCK = 512;
const SIZE_AT = 124;

/** @param {Response} answer @param {(png: Blob) => void} take */
export async function readFrames(answer, take) {
  const reader = /** @type {ReadableStream<Uint8Array>} */ (answer.body).getReader();
  let held = new Uint8Array();

  /** @param {number} count @returns {Promise<Uint8Array | null>} null at the end */
  async function next(count) {
    const bytes = new Uint8Array(count);
    for (let at = 0; at < count; ) {
      if (!held.length) {
        const { value } = await reader.read();
        if (!value) return null;
        held = value;
      }
      const part = held.subarray(0, count - at);
      bytes.set(part, at);
      at += part.length;
      held = held.subarray(part.length);
    }
    return bytes;
  }

  for (let head; (head = await next(BLOCK)); ) {
    const size = parseInt(new TextDecoder().decode(head.subarray(SIZE_AT, SIZE_AT + 12)), 8);
    const member = size ? await next(BLOCK * Math.ceil(size / BLOCK)) : null;
    if (member) take(new Blob([member.subarray(0, size)]));
  }
}
