// Turns the pointer and the keyboard into changes to a list of polygons.

/** @import {Part} from "./outlines.js" */
/** @import {Point, Polygon} from "./polygons.js" */
import { outlines } from "./outlines.js";
import {
  contains,
  extent,
  inside,
  midpoints,
  rectangle,
  shifted,
  withCornerShifted,
  withEdgeSplit,
} from "./polygons.js";

/** In CSS pixels: a press that moves less is a click. */
const slack = 8;

/**
 * In CSS pixels: a press this near a corner is on it.
 * @type {(event: PointerEvent) => number}
 */
const reachOf = ({ pointerType }) => (pointerType === "touch" ? 24 : slack);

/** @type {Record<string, Point | undefined>} */
const arrows = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

export class Drawing {
  #view = outlines();
  element = this.#view.element;
  /** @type {Polygon[]} */
  #polygons = [];
  /** @type {Polygon} */
  #sketch = [];
  #selected = -1;
  /** @type {{from: Point, part?: Part, before: Polygon[], moved: boolean} | undefined} */
  #press;
  #listener;

  /** @param {{changed: (polygons: Polygon[]) => void, removed: (area: number) => void, left: () => void}} listener */
  constructor(listener) {
    this.#listener = listener;
    this.element.onpointerdown = (event) => this.#pointerDown(event);
    this.element.onpointermove = (event) => this.#pointerMove(event);
    this.element.onpointerup = (event) => this.#pointerUp(event);
    this.element.onpointercancel = () => this.cancel();
    this.element.onkeydown = (event) => {
      if (this.#key(event)) event.preventDefault();
    };
    this.element.addEventListener("focusin", (event) => {
      this.#selected = this.#view.partAt(event)?.area ?? this.#selected;
      this.#draw();
    });
  }

  get polygons() {
    return this.#polygons;
  }

  /** The index of the selected area, or -1. */
  get selected() {
    return this.#selected < this.#polygons.length ? this.#selected : -1;
  }

  /** Whether a pointer is down. */
  get pressed() {
    return this.#press !== undefined;
  }

  /** @param {Polygon[]} polygons As the daemon holds them. */
  show(polygons) {
    this.#polygons = polygons;
    this.#draw();
  }

  /** @param {Polygon} polygon */
  add(polygon) {
    this.#sketch = [];
    this.#selected = this.#polygons.length;
    this.#commit([...this.#polygons, polygon]);
  }

  /** Makes an area of the corners that have been clicked, if there are enough. */
  closeSketch() {
    if (this.#sketch.length >= 3) this.add(this.#sketch);
  }

  /** Drops the drag or sketch in progress. */
  cancel() {
    this.#polygons = this.#press?.before ?? this.#polygons;
    this.#press = undefined;
    this.#sketch = [];
    this.#draw();
  }

  #draw() {
    this.#view.draw(this.#polygons, this.#selected, this.#sketch);
  }

  /** @param {Polygon[]} polygons */
  #commit(polygons) {
    this.#polygons = polygons;
    this.#draw();
    this.#listener.changed(polygons);
  }

  /** @param {PointerEvent} event */
  #pointOf({ clientX, clientY }) {
    const { left, top, width, height } = this.element.getBoundingClientRect();
    return { x: (clientX - left) / width, y: (clientY - top) / height };
  }

  /** @type {(a: Point, b: Point | undefined, pixels?: number) => boolean} */
  #near(a, b, pixels = slack) {
    const { width, height } = this.element.getBoundingClientRect();
    return b !== undefined && Math.hypot((a.x - b.x) * width, (a.y - b.y) * height) < pixels;
  }

  /**
   * What a press takes hold of. The handles of a small area cover all of it, so there a press within the area
   * moves the whole, and a corner is taken from outside.
   * @param {PointerEvent} event
   * @returns {Part | undefined}
   */
  #grabbed(event) {
    const part = this.#view.partAt(event);
    if (!part || part.kind === "area") return part;
    const polygon = this.#polygons[part.area] ?? [];
    const { width, height } = this.element.getBoundingClientRect();
    const side = Math.min(extent(polygon, "x") * width, extent(polygon, "y") * height);
    const [point, reach] = [this.#pointOf(event), reachOf(event)];
    const handle = (part.kind === "corner" ? polygon : midpoints(polygon))[part.index];
    const within = contains(polygon, point) && !this.#near(point, handle, Math.min(reach, side / 8));
    const crowded = part.kind === "edge" && side < 2 * reach;
    return within || crowded ? { kind: "area", area: part.area, index: 0 } : part;
  }

  /** @param {PointerEvent} event */
  #pointerDown(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    this.element.setPointerCapture(event.pointerId);
    const part = this.#grabbed(event);
    this.#press = { from: this.#pointOf(event), part, before: this.#polygons, moved: false };
    this.#selected = part?.area ?? -1;
    this.#draw();
  }

  /** @param {PointerEvent} event */
  #pointerMove(event) {
    if (!this.#press || !event.isPrimary || this.#sketch.length > 0) return;
    const { from, part, before } = this.#press;
    const to = this.#pointOf(event);
    this.#press.moved ||= !this.#near(from, to);
    if (!this.#press.moved) return;
    this.#polygons = part
      ? withPartShifted(before, part, { x: to.x - from.x, y: to.y - from.y })
      : [...before, rectangle(inside(from), inside(to))];
    this.#selected = part?.area ?? before.length;
    this.#draw();
  }

  /** @param {PointerEvent} event */
  #pointerUp(event) {
    if (!this.#press || !event.isPrimary) return;
    const { part, moved } = this.#press;
    this.#press = undefined;
    if (moved) this.#commit(this.#polygons);
    else if (part?.kind === "edge") this.#nudge(part, { x: 0, y: 0 });
    else if (!part) this.#sketchTo(inside(this.#pointOf(event)), reachOf(event));
  }

  /**
   * @param {Point} point On the first corner or again on the last, it closes the area.
   * @param {number} reach
   */
  #sketchTo(point, reach) {
    const onFirst = this.#near(point, this.#sketch[0], this.#sketch.length >= 3 ? reach : slack);
    if (onFirst || this.#near(point, this.#sketch.at(-1))) this.closeSketch();
    else this.#sketch.push(point);
    this.#draw();
  }

  /** @type {(part: Part, by: Point) => void} */
  #nudge(part, by) {
    this.#commit(withPartShifted(this.#polygons, part, by));
  }

  /** @param {Part} part */
  #remove({ kind, area, index }) {
    const polygon = this.#polygons[area] ?? [];
    this.element.focus();
    if (kind !== "corner" || polygon.length <= 3) this.#listener.removed(area);
    else this.#commit(this.#polygons.with(area, polygon.toSpliced(index, 1)));
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key has a meaning here.
   */
  #key(event) {
    /** @type {Part | undefined} */
    const selection = this.selected < 0 ? undefined : { kind: "area", area: this.selected, index: 0 };
    const part = this.#view.partAt(event) ?? selection;
    const arrow = arrows[event.key];
    const step = event.shiftKey ? 0.05 : 0.005;
    if (event.key === "Escape" && (this.#press || this.#sketch.length > 0)) this.cancel();
    else if (event.key === "Escape") this.#listener.left();
    else if (part?.kind === "edge" && ["Enter", " "].includes(event.key)) this.#nudge(part, { x: 0, y: 0 });
    else if (event.key === "Enter") this.closeSketch();
    else if (!part || part.kind === "edge") return false;
    else if (arrow) this.#nudge(part, { x: arrow.x * step, y: arrow.y * step });
    else if (["Delete", "Backspace"].includes(event.key)) this.#remove(part);
    else return false;
    return true;
  }
}

/**
 * The middle of an edge becomes a new corner.
 * @type {(polygons: Polygon[], part: Part, by: Point) => Polygon[]}
 */
function withPartShifted(polygons, { kind, area, index }, by) {
  const polygon = polygons[area] ?? [];
  if (kind === "area") return polygons.with(area, shifted(polygon, by));
  if (kind === "corner") return polygons.with(area, withCornerShifted(polygon, index, by));
  return polygons.with(area, withCornerShifted(withEdgeSplit(polygon, index), index + 1, by));
}
