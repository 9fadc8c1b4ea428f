// What a stream is doing: its figures, the time of each pass, and its outputs.

/** @import {Stream} from "../types.js" */
import { h, rows, setText } from "../ui/dom.js";
import { figures, stateBadge } from "../ui/widgets.js";

/** @type {(ms: number) => string} */
const duration = (ms) => `${ms.toFixed(ms < 1 ? 2 : ms < 10 ? 1 : 0)} ms`;

/** @type {Record<string, (stream: Stream) => string>} */
export const vitalFigures = {
  Rate: ({ state, fps }) => (state === "live" ? `${fps.toFixed(fps < 10 ? 1 : 0)} fps` : "–"),
  Delay: ({ state, delay_ms }) => (state === "live" ? duration(delay_ms) : "–"),
  Dropped: ({ frames_dropped }) => frames_dropped.toLocaleString(),
};

/** @typedef {{name: string, ms: number, share: number}} Pass */

/** @param {Pass} first */
function passRow({ name }) {
  const bar = h("progress", { ariaHidden: "true" });
  const time = h("span", "time");
  return {
    element: h("li", "pass", h("span", { title: name }, name), bar, time),
    /** @param {Pass} pass */
    update({ ms, share }) {
      bar.value = share;
      setText(time, duration(ms));
    },
  };
}

/** @typedef {Stream["outputs"][number]} Output */

/** @param {Output} first */
function outputRow({ kind, target }) {
  const badge = stateBadge();
  const readers = h("span", "muted");
  const error = h("p", "trouble");
  const title = h("div", "row", h("code", {}, target), badge.element);
  return {
    element: h("li", "output", title, readers, error),
    /** @param {Output} output */
    update(output) {
      badge.update(output.working ? "working" : "down");
      setText(readers, kind === "listen" ? `listen · ${output.readers} reading` : kind);
      setText(error, output.error);
    },
  };
}

export function streamFacts() {
  const numbers = figures({
    Input: (/** @type {Stream} */ { width, height }) => (width > 0 ? `${width}×${height}` : "–"),
    ...vitalFigures,
    Reconnects: ({ reconnects }) => reconnects.toLocaleString(),
    Readers: ({ readers }) => readers.toLocaleString(),
  });
  const passes = h("ul", "list");
  const outputs = h("ul", "list");
  passes.dataset.empty = "Nothing runs on the device.";
  outputs.dataset.empty = "None. The stream is seen only here.";
  const showPasses = rows(passes, (/** @type {Pass} */ { name }, index) => `${index} ${name}`, passRow);
  const showOutputs = rows(
    outputs,
    (/** @type {Output} */ { target }, index) => `${index} ${target}`,
    outputRow,
  );
  return {
    element: h(
      "div",
      "facts",
      h("div", "card caption numbers", numbers.element),
      h("section", "card caption", h("h2", {}, "Time on the device"), passes),
      h("section", "card caption", h("h2", {}, "Outputs"), outputs),
    ),
    /** @param {Stream} stream */
    update(stream) {
      numbers.update(stream);
      const total = stream.passes.reduce((sum, pass) => sum + pass.ms, 0);
      showPasses(stream.passes.map((pass) => ({ ...pass, share: total > 0 ? pass.ms / total : 0 })));
      showOutputs(stream.outputs);
    },
  };
}
