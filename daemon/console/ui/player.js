// Plays a stream's live.mp4. Given the address, a <video> would send no token and buffer several seconds, so the
// bytes are fetched here and handed to it.

import * as api from "../api.js";

const longestDelay = 1.5; // In seconds, as are the next two.
const delayAfterSkip = 0.3;
const keptBehind = 10;

export const canPlay = "MediaSource" in window;

/** @type {(target: EventTarget, name: string) => Promise<unknown>} */
const nextEvent = (target, name) =>
  new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

/**
 * The browser must be told which tracks there are. The header of the file names their codecs.
 * @param {string} header
 */
function mediaType(header) {
  const audio = header.includes("mp4a") ? ",mp4a.40.2" : header.includes("Opus") ? ",opus" : "";
  return `video/mp4; codecs="avc1.640028${audio}"`;
}

/** @type {(video: HTMLVideoElement, buffer: SourceBuffer) => Promise<void>} */
async function keepUp(video, buffer) {
  const { buffered } = buffer;
  if (buffered.length === 0) return;
  const [start, end] = [buffered.start(buffered.length - 1), buffered.end(buffered.length - 1)];
  if (video.currentTime < Math.max(start, end - longestDelay)) {
    video.currentTime = Math.max(start, end - delayAfterSkip);
  }
  if (buffered.start(0) < end - 2 * keptBehind) {
    buffer.remove(0, end - keptBehind);
    await nextEvent(buffer, "updateend");
  }
}

/**
 * Returns when the stream ends, and throws if it cannot be played or `signal` ends it.
 * @type {(video: HTMLVideoElement, name: string, signal: AbortSignal) => Promise<void>}
 */
export async function play(video, name, signal) {
  const source = new MediaSource();
  video.src = URL.createObjectURL(source);
  await nextEvent(source, "sourceopen");
  URL.revokeObjectURL(video.src);

  const reader = (await api.video(name, signal)).body?.getReader();
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const waiting = [];
  let header = "";
  /** @type {SourceBuffer | undefined} */
  let buffer;
  for (let piece; (piece = (await reader?.read())?.value);) {
    waiting.push(piece);
    if (!buffer) {
      header += new TextDecoder("latin1").decode(piece);
      if (!header.includes("moof")) continue;
      buffer = source.addSourceBuffer(mediaType(header.slice(0, header.indexOf("moof"))));
    }
    for (const bytes of waiting.splice(0)) {
      buffer.appendBuffer(bytes);
      await nextEvent(buffer, "updateend");
    }
    await keepUp(video, buffer);
  }
}
