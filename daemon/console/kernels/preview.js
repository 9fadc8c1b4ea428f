// The stream on which a kernel is tried, beside the editor.

/** @import {Kernel, Status, Stream} from "../types.js" */
import * as api from "../api.js";
import { append } from "../chain/picker.js";
import { stepsOf } from "../chain/step.js";
import { workbench } from "../chain/workbench.js";
import { isAheadOfMask, maskedDownstream } from "../masks/placement.js";
import { fill, h, rows } from "../ui/dom.js";
import { emptyState } from "../ui/widgets.js";

/**
 * Where a kernel stands in a stream's chain.
 * @type {(stream: {name: string}, kernel: Kernel) => number[]}
 */
export const placesOf = ({ name }, { streams }) => (Object.hasOwn(streams, name) && streams[name]) || [];

/** @type {(kernel: Kernel) => string[]} */
export const usersOf = ({ streams, folders }) => [
  ...Object.keys(streams),
  ...folders.map((name) => `folder ${name}`),
];

/** @type {(kernel: Kernel, streams: Stream[]) => boolean} */
export const runsAheadOfMask = (kernel, streams) =>
  streams.some((stream) =>
    placesOf(stream, kernel).some((index) =>
      isAheadOfMask(stepsOf(stream), index, maskedDownstream(stream.name, streams)),
    ),
  );

/**
 * @param {AbortSignal} signal
 * @param {() => void} chosen Called when another stream is chosen.
 */
export function kernelPreview(signal, chosen) {
  const select = h("select", { name: "stream", onchange: () => choose(select.value) });
  const element = h("div", "preview");
  const showOptions = rows(select, String, (/** @type {string} */ value) => ({
    element: h("option", { value }, value || "No stream"),
    update() {},
  }));
  /** @type {ReturnType<typeof workbench> | undefined} */
  let bench;
  /** @type {Status | undefined} */
  let latest;
  let closed = new AbortController();
  signal.addEventListener("abort", () => closed.abort());

  /** @param {string} name */
  function choose(name) {
    closed.abort();
    closed = new AbortController();
    select.value = name;
    bench = select.value && !signal.aborted ? workbench(name, true, closed.signal) : undefined;
    if (bench) fill(element, bench.stage, bench.chain);
    else fill(element, emptyState("No picture", "Choose a stream to see the kernel at work."));
    if (latest) bench?.update(latest);
    chosen();
  }

  return {
    element,
    select,
    choose,
    /** @param {Status} status */
    update(status) {
      latest = status;
      showOptions(["", ...status.streams.map((stream) => stream.name)]);
      if (bench && bench.session.name !== select.value) choose("");
      bench?.update(status);
    },
    /**
     * Puts the kernel at the end of the chosen stream's chain, unless it is in it.
     * @param {string} name
     * @returns {Promise<Stream | undefined>} That stream, if the kernel is in its chain now.
     */
    async run(name) {
      const session = bench?.session;
      if (!session) return undefined;
      const [kernels] = await Promise.all([api.kernels(), session.refresh()]);
      const kernel = kernels.find((other) => other.name === name);
      const added = kernel && (placesOf(session, kernel).length > 0 || (await append(session, kernel)));
      return added ? session.stream : undefined;
    },
  };
}
