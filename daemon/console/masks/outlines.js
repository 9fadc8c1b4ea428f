// Draws polygons and their handles over the picture.

/** @import {Point, Polygon} from "./polygons.js" */
import { h, rows, svg } from "../ui/dom.js";
import { midpoints } from "./polygons.js";

/**
 * What can be grabbed: a whole area, one of its corners, or the middle of one of its edges.
 * @typedef {{kind: "area" | "corner" | "edge", area: number, index: number}} Part
 * @typedef {Part & {at: Point}} Handle
 */

/** @type {(polygon: Polygon) => string} */
const pointsOf = (polygon) => polygon.map(({ x, y }) => `${x},${y}`).join(" ");

/** @type {(part: Part) => string} */
const keyOf = ({ kind, area, index }) => `${kind} ${area} ${index}`;

/** @type {(element: HTMLElement, at: Point) => void} */
function place(element, { x, y }) {
  element.style.left = `${x * 100}%`;
  element.style.top = `${y * 100}%`;
}

export function outlines() {
  /** @type {WeakMap<EventTarget, Part>} */
  const parts = new WeakMap();
  const areas = svg("g", {});
  const sketchLine = svg("polyline", { class: "sketch" });
  const handles = h("div");
  const sketchDots = h("div");
  const element = h(
    "div",
    { className: "outlines", tabIndex: 0, role: "application", ariaLabel: "Masked areas" },
    svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, areas, sketchLine),
    handles,
    sketchDots,
  );

  /** @typedef {{polygon: Polygon, selected: boolean}} Area */
  const showAreas = rows(
    areas,
    (/** @type {Area} */ _, area) => String(area),
    (_, area) => {
      const shape = svg("polygon", { tabindex: "0", role: "button", "aria-label": `Area ${area + 1}` });
      parts.set(shape, { kind: "area", area, index: 0 });
      /** @param {Area} latest */
      function update({ polygon, selected }) {
        shape.setAttribute("points", pointsOf(polygon));
        shape.classList.toggle("selected", selected);
      }
      return { element: shape, update };
    },
  );

  const showHandles = rows(handles, keyOf, (/** @type {Handle} */ part) => {
    const what = part.kind === "corner" ? "Corner" : "Add a corner after corner";
    const ariaLabel = `${what} ${part.index + 1} of area ${part.area + 1}`;
    const handle = h("button", { className: `handle ${part.kind}`, ariaLabel });
    parts.set(handle, part);
    return { element: handle, update: (/** @type {Handle} */ { at }) => place(handle, at) };
  });

  return {
    element,
    /** @param {Event} event */
    partAt: (event) => (event.target ? parts.get(event.target) : undefined),
    /**
     * @param {Polygon[]} polygons
     * @param {number} selected
     * @param {Polygon} sketch The corners so far of an area that is being drawn.
     */
    draw(polygons, selected, sketch) {
      showAreas(polygons.map((polygon, area) => ({ polygon, selected: area === selected })));
      /** @type {(kind: Part["kind"], area: number, points: Point[]) => Handle[]} */
      const handlesAt = (kind, area, points) => points.map((at, index) => ({ kind, area, index, at }));
      // An area's edges follow its own corners, since Tab to another area's corner takes them away.
      showHandles(
        polygons.flatMap((polygon, area) => [
          ...handlesAt("corner", area, polygon),
          ...handlesAt("edge", area, area === selected ? midpoints(polygon) : []),
        ]),
      );
      element.classList.toggle("sketching", sketch.length > 0);
      sketchLine.setAttribute("points", pointsOf(sketch));
      sketchDots.replaceChildren();
      for (const corner of sketch) place(sketchDots.appendChild(h("span", "handle corner")), corner);
    },
  };
}
