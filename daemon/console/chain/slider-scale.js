/**
 * How a slider's positions stand for values. A range far wider than its everyday values, such as a contrast
 * of -1000 to 1000, gets a logarithmic scale that is fine around zero.
 * @param {[number, number]} range
 * @param {number} usual The default.
 * @param {boolean} whole
 * @returns {{track: {min: number, max: number, step: number}, valueAt: (position: number) => number,
 *            positionOf: (value: number) => number}}
 */
export function sliderScale([low, high], usual, whole) {
  const span = high - low;
  const unit = whole ? Math.max(Math.abs(usual), 100) : Math.abs(usual) || 1;
  if (span <= (usual === 0 ? 1000 : 30 * unit)) {
    const step = whole ? 1 : 10 ** Math.floor(Math.log10(span / 50));
    return { track: { min: low, max: high, step }, valueAt: Number, positionOf: Number };
  }

  const positionOf = (/** @type {number} */ value) => 50 * Math.asinh(value / unit);
  return {
    track: { min: Math.floor(positionOf(low)), max: Math.ceil(positionOf(high)), step: 1 },
    positionOf,
    valueAt(position) {
      const value = unit * Math.sinh(position / 50);
      return Math.min(high, Math.max(low, whole ? Math.round(value) : Number(value.toPrecision(3))));
    },
  };
}
