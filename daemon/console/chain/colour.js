const palette = new OffscreenCanvas(1, 1).getContext("2d");

/**
 * Splits a colour, in any spelling that filters take, into the `#rrggbb` of a colour picker and the digits of
 * alpha to keep with a picked colour. Those are empty if it is opaque, and if it is invisible.
 * @param {string} text
 * @returns {[string, string]}
 */
export function splitColour(text) {
  const word = text.toLowerCase();
  const digits = word.includes(",")
    ? word
        .split(",")
        .map((level) => Math.round(parseFloat(level)).toString(16).padStart(2, "0"))
        .join("")
    : /^(?:#|0x)?([\da-f]{6,8})$/.exec(word)?.[1];
  if (digits) return [`#${digits.slice(0, 6)}`, digits.slice(6).replace(/ff|00/, "")];
  if (!palette || word === "transparent") return ["#000000", ""];
  palette.fillStyle = word === "green" ? "lime" : word; // The other names mean what they do in CSS.
  return [palette.fillStyle, ""];
}
