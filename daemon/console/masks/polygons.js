// Polygons whose corners are fractions of the picture's width and height.

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {Point[]} Polygon
 */

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** @type {(point: Point) => Point} */
export const inside = ({ x, y }) => ({ x: clamp(x, 0, 1), y: clamp(y, 0, 1) });

/** @type {(text: string) => Polygon[]} */
export function parsePolygons(text) {
  return text
    .split(";")
    .filter(Boolean)
    .map((group) => {
      const numbers = group.split(",").map(parseFloat);
      return numbers.flatMap((x, index) => (index % 2 === 0 ? [{ x, y: numbers[index + 1] ?? 0 }] : []));
    });
}

/** @type {(polygons: Polygon[]) => string} */
export function formatPolygons(polygons) {
  const numbersOf = (/** @type {Point} */ { x, y }) => [x, y].map((value) => Number(value.toFixed(5)));
  return polygons.map((polygon) => polygon.flatMap(numbersOf).join(",")).join(";");
}

/** @type {(a: Point, b: Point) => Polygon} */
export const rectangle = (a, b) => [a, { x: b.x, y: a.y }, b, { x: a.x, y: b.y }];

/** @type {(polygon: Polygon, point: Point) => boolean} */
export function contains(polygon, { x, y }) {
  const edgesToTheRight = polygon.filter((from, index) => {
    const to = polygon.at(index - 1) ?? from;
    return from.y > y !== to.y > y && x < from.x + ((y - from.y) * (to.x - from.x)) / (to.y - from.y);
  });
  return edgesToTheRight.length % 2 === 1;
}

/**
 * The width or height of the rectangle around it.
 * @type {(polygon: Polygon, axis: "x" | "y") => number}
 */
export function extent(polygon, axis) {
  const places = polygon.map((corner) => corner[axis]);
  return Math.max(...places) - Math.min(...places);
}

/**
 * Moves all corners alike, as far as the picture's edges allow.
 * @type {(polygon: Polygon, by: Point) => Polygon}
 */
export function shifted(polygon, by) {
  /** @param {"x" | "y"} axis */
  function allowed(axis) {
    const places = polygon.map((corner) => corner[axis]);
    return clamp(by[axis], -Math.min(...places), 1 - Math.max(...places));
  }
  return polygon.map(({ x, y }) => ({ x: x + allowed("x"), y: y + allowed("y") }));
}

/** @type {(polygon: Polygon, corner: number, by: Point) => Polygon} */
export const withCornerShifted = (polygon, corner, by) =>
  polygon.map((point, index) =>
    index === corner ? inside({ x: point.x + by.x, y: point.y + by.y }) : point,
  );

/**
 * The middle of the edge that follows each corner.
 * @type {(polygon: Polygon) => Point[]}
 */
export const midpoints = (polygon) =>
  polygon.map((from, index) => {
    const to = polygon[(index + 1) % polygon.length] ?? from;
    return { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
  });

/** @type {(polygon: Polygon, edge: number) => Polygon} */
export const withEdgeSplit = (polygon, edge) =>
  polygon.toSpliced(edge + 1, 0, ...midpoints(polygon).slice(edge, edge + 1));
