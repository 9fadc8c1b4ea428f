// One stream's chain, as the daemon last told it. Every change goes through here, one at a time and in order,
// and past the questions that protect masks. None is made to a chain that the user has not seen.

/** @import {Status, Stream, StreamDetail} from "../types.js" */
/** @import {Step} from "./step.js" */
import * as api from "../api.js";
import { allowDisplacing, allowUncovering, allowUncoveringLater } from "../masks/consent.js";
import { displacesMask, dropsMask, isAheadOfMask, maskedDownstream } from "../masks/placement.js";
import { gate } from "../ui/timing.js";
import { stepsOf } from "./step.js";

export class Session {
  /** @type {StreamDetail | undefined} */
  stream;
  /** @type {Step[]} */
  steps = [];
  /** Goes up whenever the chain changes, except when this session sets a value. */
  version = 0;
  /** @type {Stream[]} */
  #streams = [];
  #turn = gate(1);
  #polling = false;
  #changed;
  /** Steps ahead of a mask whose values the user has agreed to change, so that a slider asks only once. */
  #agreed = new Set();

  /**
   * @param {string} name
   * @param {() => void} changed
   */
  constructor(name, changed) {
    this.name = name;
    this.#changed = changed;
  }

  /** @param {Status} status */
  async poll({ streams }) {
    this.#streams = streams;
    if (this.#polling) return;
    this.#polling = true;
    // The status tells of a daemon that does not answer, and of a stream that is gone.
    await this.refresh().catch(() => {});
    this.#polling = false;
  }

  refresh() {
    return this.#turn(async () => this.#adopt(await api.stream(this.name)));
  }

  /**
   * Changes which filters there are, or their order.
   * @param {(steps: Step[]) => Step[]} edit It keeps the objects of the steps that stay as they are.
   * @param {number} seen The version that the user had before them when they began.
   * @returns {Promise<boolean>} False if the user thought better of it.
   */
  rearrange(edit, seen = this.version) {
    return this.#turn(async () => {
      this.require(seen);
      const [before, after] = [this.steps, edit(this.steps)];
      if (!(await this.#allow(before, after))) return false;
      const texts = after.map((step) => step.text);
      this.#adopt(await this.#send(seen, (stream) => api.setChain(stream, texts)));
      return true;
    });
  }

  /**
   * @param {number} index
   * @param {Record<string, string>} values
   * @param {number} seen As for `rearrange`.
   * @returns {Promise<boolean>} False if the user thought better of it.
   */
  setValues(index, values, seen = this.version) {
    return this.#turn(async () => {
      this.require(seen);
      if (!this.#agreed.has(index) && isAheadOfMask(this.steps, index, this.#feedsMask())) {
        if (!(await allowDisplacing())) return false;
        this.#agreed.add(index);
      }
      this.#show(await this.#send(seen, (stream) => api.setValues(stream, index, values)));
      return true;
    });
  }

  /** @param {number} seen Throws unless this is still the chain's version. */
  require(seen) {
    if (seen !== this.version)
      throw new Error("The chain has changed meanwhile, so your change was not made.");
  }

  /** @type {(before: Step[], after: Step[]) => Promise<boolean>} */
  async #allow(before, after) {
    const unreadable = this.stream?.chain.length === 0;
    if (dropsMask(before, after) && unreadable) return allowUncoveringLater();
    if (dropsMask(before, after) && !(await allowUncovering())) return false;
    return !displacesMask(before, after, this.#feedsMask()) || allowDisplacing();
  }

  #feedsMask() {
    return maskedDownstream(this.name, this.#streams);
  }

  /**
   * The daemon refuses a change once any setting of the stream has changed. Only the chain matters here, so
   * if that is still as it was seen, the change is sent again.
   * @type {(seen: number, change: (stream: StreamDetail) => Promise<StreamDetail>) => Promise<StreamDetail>}
   */
  async #send(seen, change) {
    try {
      if (this.stream) return await change(this.stream);
    } catch (error) {
      if (!api.isConflict(error)) throw error;
    }
    const latest = await api.stream(this.name);
    this.#adopt(latest);
    this.require(seen);
    return change(latest);
  }

  /** @param {StreamDetail} stream */
  #adopt(stream) {
    if (JSON.stringify(stream.filters) !== JSON.stringify(this.stream?.filters ?? [])) {
      this.version++;
      this.#agreed.clear();
    }
    this.#show(stream);
  }

  /** @param {StreamDetail} stream */
  #show(stream) {
    this.stream = stream;
    this.steps = stepsOf(stream);
    this.#changed();
  }
}
