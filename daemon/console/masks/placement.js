// Where masks stand in a chain, and which changes would move the picture under them.
//
// A mask's corners are fractions of the picture that reaches it. So it is drawn on the picture at its place in
// the chain, whatever comes later, and it covers something else once the geometry ahead of it changes.

/** @import {Filter, Stream} from "../types.js" */
/** @import {Step} from "../chain/step.js" */

const geometry = new Set(["crop", "dewarp", "flip", "grid", "pad", "rotate", "scale"]);

/** @type {(step: Step) => boolean} */
const isMask = (step) => step.hides_areas;

/**
 * Whether it is a mask whose areas can be drawn.
 * @type {(filter: Partial<Filter>) => boolean}
 */
export const isDrawable = ({ hides_areas = false, parameters = [] }) =>
  hides_areas && parameters.some(({ name, kind }) => name === "polygon" && kind === "list");

/**
 * Its other parameters that are areas of the picture, as those of `detect` are.
 * @type {(filter: Filter) => string[]}
 */
export const zoneKeys = ({ parameters }) =>
  parameters
    .filter(({ name, kind }) => ["zone", "ignore"].includes(name) && kind === "list")
    .map(({ name }) => name);

/** @type {(step: Step) => boolean} */
export const isGeometry = (step) => step.built_in && geometry.has(step.name);

/**
 * A user's kernel can put any pixel anywhere.
 * @type {(step: Step) => boolean}
 */
export const movesPixels = (step) => !step.built_in || isGeometry(step);

/**
 * Changes whenever the area that a stream's masks cover does.
 * @type {(stream: Stream) => string[]}
 */
export const maskOutlines = ({ filters, masks }) =>
  filters
    .filter((_, index) => masks.includes(index))
    .map((text) => String(text.match(/(polygon|boxes|from|to)=\S+/g) ?? text));

/**
 * Whether a stream that reads this one, directly or not, has a mask.
 * @type {(name: string, streams: Stream[]) => boolean}
 */
export const maskedDownstream = (name, streams) =>
  streams
    .filter((stream) => stream.reads.includes(name))
    .some((stream) => stream.masks.length > 0 || maskedDownstream(stream.name, streams));

/** @type {(steps: Step[], index: number, feedsMask: boolean) => boolean} */
export const isAheadOfMask = (steps, index, feedsMask) =>
  steps.slice(index, index + 1).some(movesPixels) && (feedsMask || steps.slice(index + 1).some(isMask));

/** @type {(steps: Step[], end?: Step) => string} */
function geometryBefore(steps, end) {
  const ahead = steps.slice(0, end && steps.indexOf(end));
  return JSON.stringify(ahead.filter(movesPixels).map((step) => step.text));
}

/** @type {(before: Step[], after: Step[], feedsMask: boolean) => boolean} */
export function displacesMask(before, after, feedsMask) {
  const differs = (/** @type {Step | undefined} */ end) =>
    geometryBefore(before, end) !== geometryBefore(after, end);
  return (
    (feedsMask && differs(undefined)) ||
    before.some((step) => isMask(step) && after.includes(step) && differs(step))
  );
}

/** @type {(before: Step[], after: Step[]) => boolean} */
export const dropsMask = (before, after) => before.some((step) => isMask(step) && !after.includes(step));

/**
 * How many filters the picture has passed on which masks are drawn: up to the last mask, or none.
 * A new mask goes there too.
 * @type {(steps: Step[]) => number}
 */
export const drawingDepth = (steps) => steps.findLastIndex(isMask) + 1;
