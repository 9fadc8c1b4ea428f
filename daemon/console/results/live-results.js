// What a stream's chain measures: a small plot of each scalar, and boxes over the picture.

/** @import {Session} from "../chain/session.js" */
import * as api from "../api.js";
import { isGeometry } from "../masks/placement.js";
import { h, rows, setText, svg } from "../ui/dom.js";
import { sleep } from "../ui/timing.js";

const interval = 200; // In milliseconds.
const pointCount = 150;

/** @param {[string, number]} first */
function plot([name]) {
  /** @type {number[]} */
  const values = [];
  const line = svg("polyline", {});
  const latest = h("span", "value");
  const drawing = svg("svg", { viewBox: `0 0 ${pointCount} 1`, preserveAspectRatio: "none" }, line);
  return {
    element: h("li", "plot", h("span", { title: name }, name), drawing, latest),
    /** @param {[string, number]} result */
    update([, value]) {
      if (values.push(value) > pointCount) values.shift();
      const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
      const left = pointCount - values.length;
      const points = values.map((point, index) => `${left + index},${1 - (point - low) / (high - low || 1)}`);
      line.setAttribute("points", points.join(" "));
      setText(latest, value.toLocaleString(undefined, { maximumSignificantDigits: 4 }));
    },
  };
}

/**
 * The results that are boxes on the finished picture. Those from before a change of geometry lie elsewhere.
 * @param {Session} session
 */
function boxNames({ steps }) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  return steps.flatMap((step, index) =>
    step.results.flatMap(({ name, type }) => {
      const count = (counts.get(name) ?? 0) + 1;
      counts.set(name, count);
      const shown = type.startsWith("box") && !steps.slice(index + 1).some(isGeometry);
      return shown ? [count > 1 ? `${name}_${count}` : name] : [];
    }),
  );
}

/**
 * @param {Session} session
 * @param {AbortSignal} closed
 */
export function liveResults(session, closed) {
  const list = h("ul", "list");
  const card = h("section", { className: "card caption wide", hidden: true }, h("h2", {}, "Results"), list);
  const boxes = svg("svg", { class: "boxes", viewBox: "0 0 1 1", preserveAspectRatio: "none" });
  const showPlots = rows(list, (/** @type {[string, number]} */ [name]) => name, plot);

  /** @param {Record<string, any>} results */
  function show(results) {
    const scalars = Object.entries(results).filter(
      ([name, value]) => typeof value === "number" && name !== "index" && name !== "time",
    );
    showPlots(scalars);
    card.hidden = scalars.length === 0;
    /** @type {number[][]} */
    const found = boxNames(session).flatMap((name) => results[name] ?? []);
    boxes.replaceChildren(
      ...found.map((box) => {
        const [x = "", y = "", width = "", height = ""] = box.map(String);
        return svg("rect", { x, y, width, height });
      }),
    );
  }

  async function follow() {
    for (; !closed.aborted; await sleep(interval)) {
      if (document.hidden) continue;
      const measures =
        session.stream?.state === "live" && session.steps.some((step) => step.results.length > 0);
      show(measures ? await api.results(session.name, closed).catch(() => ({})) : {});
    }
  }

  follow();
  return { card, boxes };
}
