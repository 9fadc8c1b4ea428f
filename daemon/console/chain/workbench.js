// A stream's picture together with its chain. The stream's page and the kernel editor each place the two.

/** @import {Status} from "../types.js" */
import { maskEditor } from "../masks/editor.js";
import { h } from "../ui/dom.js";
import { Picture } from "../ui/picture.js";
import { chainPanel } from "./panel.js";
import { Session } from "./session.js";

/** A few fixed sizes, since the daemon makes only eight of a stream at a time. */
function pictureWidth() {
  const pixels = Math.min(innerWidth, 1200) * devicePixelRatio;
  return pixels > 1600 ? 1920 : pixels > 800 ? 1280 : 640;
}

/**
 * @param {string} name
 * @param {boolean} control
 * @param {AbortSignal} signal
 */
export function workbench(name, control, signal) {
  const session = new Session(name, update);
  const picture = new Picture(signal);
  const masks = maskEditor(session, picture, showPicture);
  const panel = chainPanel(session, control, masks.open);
  const width = pictureWidth();
  let wantsVideo = false;

  function showPicture() {
    if (!session.stream) return;
    const filters = masks.filtersShown();
    // A picture from the middle of the chain is filtered for this one request, so ask less often.
    const fps = filters === undefined ? 30 : 8;
    picture.show(session.stream, { width, filters, fps, video: wantsVideo && !masks.isOpen() });
  }

  function update() {
    panel.update();
    masks.update();
    showPicture();
  }

  return {
    session,
    stage: h("div", "stage", picture.element, masks.toolbar),
    chain: panel.element,
    /** What is put here lies over the picture. */
    frame: picture.frame,
    /** @param {boolean} video */
    showVideo(video) {
      wantsVideo = video;
      showPicture();
    },
    /** @param {Status} status */
    update(status) {
      if (status.streams.some((stream) => stream.name === name)) session.poll(status);
      else picture.stop("The stream is gone");
    },
  };
}
