// One stream's chain, as the daemon last told it. Every change goes through here, one at a time and in order,
// and past the questions that protect masks.

/** @import {Status, Stream, StreamDetail} from "../types.js" */
/** @import {Step} from "./step.js" */
import * as api from "../api.js";
import { allowDisplacing, allowUncovering } from "../masks/consent.js";
import { displacesMask, dropsMask, isAheadOfMask, maskedDownstream } from "../masks/placement.js";
import { gate } from "../ui/timing.js";
import { outlineOf, stepsOf } from "./step.js";

export class Session {
  /** @type {StreamDetail | undefined} */
  stream;
  /** @type {Step[]} */
  steps = [];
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
   * @returns {Promise<boolean>} False if the user thought better of it.
   */
  rearrange(edit) {
    const seen = outlineOf(this.steps);
    return this.#turn(async () => {
      this.#adopt(await api.stream(this.name));
      this.#require(seen);
      const [before, after] = [this.steps, edit(this.steps)];
      if (dropsMask(before, after) && !(await allowUncovering())) return false;
      if (displacesMask(before, after, this.#feedsMask()) && !(await allowDisplacing())) return false;
      this.#adopt(
        await api.setChain(
          this.name,
          after.map((step) => step.text),
        ),
      );
      return true;
    });
  }

  /**
   * @param {number} index
   * @param {Record<string, string>} values
   * @returns {Promise<boolean>} False if the user thought better of it.
   */
  setValues(index, values) {
    const seen = outlineOf(this.steps);
    return this.#turn(async () => {
      this.#require(seen);
      if (!this.#agreed.has(index) && isAheadOfMask(this.steps, index, this.#feedsMask())) {
        if (!(await allowDisplacing())) return false;
        this.#agreed.add(index);
      }
      this.#adopt(await api.setValues(this.name, index, values));
      return true;
    });
  }

  #feedsMask() {
    return maskedDownstream(this.name, this.#streams);
  }

  /** @param {string} outline The chain as the user saw it. */
  #require(outline) {
    if (outline !== outlineOf(this.steps)) throw new Error("The chain has changed meanwhile. Try again.");
  }

  /** @param {StreamDetail} stream */
  #adopt(stream) {
    const steps = stepsOf(stream);
    if (outlineOf(steps) !== outlineOf(this.steps)) this.#agreed.clear();
    this.stream = stream;
    this.steps = steps;
    this.#changed();
  }
}
