// Joins a drawing to a mask, or to the zones of a filter in the chain: each finished change goes to the daemon at once.

/** @import {Session} from "../chain/session.js" */
/** @import {Picture} from "../ui/picture.js" */
/** @import {Polygon} from "./polygons.js" */
import { outlineOf, stepFrom, titleOf } from "../chain/step.js";
import { h, setText } from "../ui/dom.js";
import { latestOnly } from "../ui/timing.js";
import { button, report } from "../ui/widgets.js";
import { allowUncovering } from "./consent.js";
import { Drawing } from "./drawing.js";
import { drawingDepth, movesPixels } from "./placement.js";
import { formatPolygons, parsePolygons, rectangle } from "./polygons.js";

const directions =
  "Drag a rectangle, or click corners and then the first again. Arrow keys move an area or corner.";

/**
 * @param {Session} session
 * @param {Picture} picture
 * @param {() => void} toggled Called when it has opened or closed.
 */
export function maskEditor(session, picture, toggled) {
  /**
   * The filter that is edited, which does not exist until it has an area, and the chain that it was found in.
   * `filter` is its text without values, and `key` the parameter that holds the areas. `seen` is the version of the
   * chain whose areas the drawing holds.
   * @type {{index: number, filter: string, key: string, exists: boolean, outline: string, seen: number} | undefined}
   */
  let target;
  let failed = false;
  const sender = latestOnly(async (/** @type {Polygon[]} */ polygons) => {
    try {
      await save(polygons);
      failed = false;
    } catch (error) {
      failed = true;
      report(error);
    }
  }, update);
  const drawing = new Drawing({ changed: sender.offer, removed: removeArea, left: finish });
  const hint = h("p", "muted");
  const toolbar = h(
    "div",
    { className: "mask-tools card", hidden: true },
    hint,
    h(
      "div",
      "actions",
      button("Add", addArea, { icon: "rectangle" }),
      button("Delete", () => removeArea(drawing.selected), { icon: "remove" }),
      button("Done", finish, { icon: "done", look: "primary" }),
    ),
  );

  /** @param {Polygon[]} polygons */
  async function save(polygons) {
    const edited = target;
    if (!edited) return;
    const { index, filter, key, exists, seen } = edited;
    const polygon = formatPolygons(polygons);
    if (exists && (polygon || outlastsItsAreas()))
      return void (await session.setValues(index, { [key]: polygon }, seen));
    const added = polygon ? [stepFrom(`${filter} polygon=${polygon}`)] : [];
    if (await session.rearrange((steps) => steps.toSpliced(index, exists ? 1 : 0, ...added), seen)) {
      Object.assign(edited, { exists: !exists, outline: outlineOf(session.steps), seen: session.version });
    }
  }

  /** A filter with zones does, and so does a mask that also has boxes. */
  function outlastsItsAreas() {
    return target?.key !== "polygon" || Boolean(session.steps[target.index]?.values.boxes);
  }

  function addArea() {
    drawing.closeSketch();
    drawing.add(rectangle({ x: 0.4, y: 0.4 }, { x: 0.6, y: 0.6 }));
    drawing.element.focus();
  }

  /** @param {number} area */
  async function removeArea(area) {
    if (area < 0) throw new Error("Select the area to delete first.");
    const rest = drawing.polygons.toSpliced(area, 1);
    // The last area takes its filter with it, and then the session asks.
    if ((rest.length === 0 && !outlastsItsAreas()) || target?.key !== "polygon") return sender.offer(rest);
    const { seen } = target;
    if (!(await allowUncovering())) return;
    session.require(seen);
    sender.offer(rest);
  }

  /**
   * Sends what has been drawn. An area may still be waiting for the one before it, which can take seconds to build.
   * @returns {Promise<boolean>} Whether all of it has arrived.
   */
  async function flush() {
    if (!sender.busy()) failed = false;
    drawing.closeSketch();
    await sender.finished();
    return !failed;
  }

  /**
   * @param {number} [index] Without one, a new mask filter is begun.
   * @param {string} filter The one to begin.
   * @param {string} key
   */
  async function open(index, filter = "mask", key = "polygon") {
    if (!(await flush())) return;
    const { steps } = session;
    const depth = drawingDepth(steps);
    const obstacle = index !== undefined && steps.slice(index + 1, depth).find(movesPixels);
    if (obstacle) {
      throw new Error(
        `${titleOf(obstacle)} stands between this filter and a later mask, and no picture is shown from before ` +
          "a mask. Type this one's corners, or move the two together.",
      );
    }
    target = {
      index: index ?? depth,
      filter,
      key,
      exists: index !== undefined,
      outline: outlineOf(steps),
      seen: session.version,
    };
    const later = steps.slice(Math.max(depth, target.index)).map(titleOf).join(", ");
    setText(hint, later ? `${directions} The picture is shown before ${later}.` : directions);
    drawing.cancel();
    toolbar.hidden = false;
    picture.frame.append(drawing.element);
    update();
    toggled();
    drawing.element.focus();
  }

  async function finish() {
    if (await flush()) close();
  }

  function close() {
    target = undefined;
    drawing.cancel();
    toolbar.hidden = true;
    drawing.element.remove();
    toggled();
  }

  function update() {
    if (!target || sender.busy() || drawing.pressed) return;
    if (target.outline !== outlineOf(session.steps)) return close();
    target.seen = session.version;
    drawing.show(parsePolygons((target.exists && session.steps[target.index]?.values[target.key]) || ""));
  }

  /** After how many filters the picture is to be taken, unless it is the finished one. */
  function filtersShown() {
    if (!target) return undefined;
    // A mask that has lost its last area comes back in the same place, behind the same filters.
    const depth = Math.max(drawingDepth(session.steps), target.index);
    return depth < session.steps.length ? depth : undefined;
  }

  return { toolbar, open, update, filtersShown, isOpen: () => target !== undefined };
}
