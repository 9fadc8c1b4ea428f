// Saves a kernel without overwriting a text that the user has not seen, and finds out what became of it.

/** @import {SavedKernel} from "../types.js" */
import * as api from "../api.js";
import { confirm } from "../ui/dialogs.js";
import { sleep } from "../ui/timing.js";

/**
 * @typedef {object} Save
 * @property {string} name
 * @property {string} source
 * @property {string} etag Of the text that the user began with. Empty for a new kernel.
 * @property {() => void} unanswered Called when the answer is lost, and the outcome is not known yet.
 * @property {AbortSignal} signal
 */

/**
 * Asks until the daemon answers, and fails unless it has the text.
 * @type {(save: Save) => Promise<SavedKernel>}
 */
async function confirmArrival({ name, source, signal }) {
  for (;;) {
    signal.throwIfAborted();
    const held = await api.kernelText(name).catch(() => undefined);
    if (held?.source === source) return { etag: held.etag, warnings: [] };
    if (held) throw new Error("The answer was lost, and the daemon does not have this text. Apply it again.");
    await sleep(1000);
  }
}

/**
 * Fails only if the kernel is not saved.
 * @param {Save} save
 * @returns {Promise<SavedKernel | undefined>} Nothing if the user keeps the other text.
 */
export async function saveKernel(save) {
  const { name, source, etag } = save;
  try {
    return await api.saveKernel(name, source, etag);
  } catch (error) {
    if (api.isUnanswered(error)) {
      save.unanswered();
      return confirmArrival(save);
    }
    if (!api.isConflict(error)) throw error;
  }
  const other = await api.kernelText(name);
  const question = etag
    ? "Someone else has changed this kernel since you opened it. Their text will be lost."
    : "There is a kernel of this name. Streams that use it will run the new text.";
  const harmless = !other.etag || other.source === source;
  if (!harmless && !(await confirm(`Replace ${name}?`, question, "Replace"))) return undefined;
  return saveKernel({ ...save, etag: other.etag });
}
