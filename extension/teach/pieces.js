// Escaped, a piece stays far below the browser's limit of 64 MB for a message.
const PIECE_LENGTH = 4_000_000;

/**
 * Cuts a capture up for its way to the bridge.
 * @param {string} json
 */
export function* piecesOf(json, length = PIECE_LENGTH) {
  for (let start = 0, end = 0; end < json.length; start = end) {
    end = start + length;
    // Half of a surrogate pair is not text.
    if ((json.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    yield { text: json.slice(start, end), last: end >= json.length };
  }
}
