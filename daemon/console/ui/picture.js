// A stream's live picture, from one snapshot after another. Unlike MJPEG, that holds no connection for long,
// and a slow network or tab gets fewer pictures rather than old ones. On request it is video with audio.

/** @import {Stream} from "../types.js" */
import * as api from "../api.js";
import { maskOutlines } from "../masks/placement.js";
import { h, setText } from "./dom.js";
import { play } from "./player.js";
import { gate, sleep } from "./timing.js";
import { messageOf } from "./widgets.js";

// A browser opens six connections to a host. The other two are for the status and for changes.
const connections = gate(4);

const absences = {
  connecting: "Connecting…",
  down: "No signal",
  finished: "The input has ended",
  failed: "The chain cannot run",
  disabled: "Disabled",
};

export class Picture {
  #canvas = h("canvas", { role: "img" });
  #notice = h("p", "notice");
  /** It has the picture's shape exactly, so that what lies over it can be placed in fractions. */
  frame = h("div", "frame", this.#canvas);
  element = h("div", "picture", this.frame, this.#notice);
  #subject = "";
  #interval = 0;
  #running = new AbortController();
  #closed;

  /** @param {AbortSignal} closed */
  constructor(closed) {
    this.#closed = closed;
    this.#blank("");
    closed.addEventListener("abort", () => this.stop());
    document.addEventListener("visibilitychange", () => this.#blank(""), { signal: closed });
  }

  /**
   * Call it whenever the stream's status comes. Once a mask has changed, no earlier picture stays or arrives.
   * @param {Stream} stream
   * @param {{width: number, fps: number, filters?: number, video?: boolean}} options `filters` cuts the chain short.
   */
  show(stream, { width, fps, filters, video }) {
    this.#interval = 1000 / Math.min(fps, Math.max(stream.fps, 4));
    const query = `width=${width}${filters === undefined ? "" : `&filters=${filters}`}`;
    const subject = JSON.stringify([stream.name, stream.state, query, video, maskOutlines(stream)]);
    if (subject === this.#subject || this.#closed.aborted) return;
    this.stop(stream.state === "live" ? "" : absences[stream.state]);
    this.#subject = subject;
    this.#canvas.ariaLabel = `The picture of ${stream.name}`;
    if (stream.state !== "live") return;
    if (video) this.#play(stream.name, this.#running.signal);
    else this.#run(stream.name, query, this.#running.signal);
  }

  stop(notice = "") {
    this.#running.abort();
    this.#running = new AbortController();
    this.#subject = "";
    this.#blank(notice);
  }

  /** @type {(name: string, query: string, signal: AbortSignal) => Promise<void>} */
  async #run(name, query, signal) {
    while (!signal.aborted) {
      const started = performance.now();
      try {
        const response = await connections(() => api.snapshot(name, query, signal));
        const bitmap = await createImageBitmap(await response.blob());
        const placeholder = response.headers.get("Pixelmill-Placeholder") === "true";
        if (signal.aborted) return;
        if (placeholder) this.#blank(absences.down);
        else this.#paint(bitmap);
        await sleep(started + this.#interval - performance.now());
      } catch (error) {
        if (signal.aborted) return;
        this.#blank(messageOf(error));
        await sleep(1000);
      }
      // A hidden tab waits here, and the daemon then stops making pictures.
      if (document.hidden) await new Promise(requestAnimationFrame);
    }
  }

  /** @type {(name: string, signal: AbortSignal) => Promise<void>} */
  async #play(name, signal) {
    const video = h("video", { autoplay: true, controls: true, playsInline: true });
    video.onresize = () => {
      this.element.style.setProperty("--shape", String(video.videoWidth / video.videoHeight));
      this.element.classList.add("showing");
      setText(this.#notice, "");
    };
    this.#canvas.after(video);
    signal.addEventListener("abort", () => video.remove());
    for (; !signal.aborted; await sleep(1000)) {
      // Each attempt has a connection of its own, which must end with it.
      const attempt = new AbortController();
      await play(video, name, AbortSignal.any([signal, attempt.signal])).catch((error) => {
        if (!signal.aborted) this.#blank(messageOf(error));
      });
      attempt.abort();
    }
  }

  /** @param {ImageBitmap} bitmap */
  #paint(bitmap) {
    const { width, height } = bitmap;
    if (width !== this.#canvas.width || height !== this.#canvas.height) {
      Object.assign(this.#canvas, { width, height });
    }
    this.element.style.setProperty("--shape", String(width / height));
    this.#canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
    bitmap.close();
    this.element.classList.add("showing");
    setText(this.#notice, "");
  }

  /** @param {string} notice */
  #blank(notice) {
    this.#canvas.getContext("2d")?.clearRect(0, 0, this.#canvas.width, this.#canvas.height);
    this.element.classList.remove("showing");
    setText(this.#notice, notice);
  }
}
