// All streams, each with its picture, and the watched folders.

/** @import {Folder, Page, Stream, Visit} from "../types.js" */
import * as api from "../api.js";
import { h, rows, setText } from "../ui/dom.js";
import { Picture } from "../ui/picture.js";
import { button, emptyState, figures, stateBadge } from "../ui/widgets.js";
import { addStream } from "./add-stream.js";
import { vitalFigures } from "./stream-facts.js";

/** The tiles in sight share this many pictures a second. */
const pictureBudget = 64;

/**
 * A tile fetches pictures only while it is in sight, or nearly.
 * @param {Stream} stream
 * @param {Set<Element>} inSight
 */
function tile(stream, inSight) {
  const closed = new AbortController();
  const picture = new Picture(closed.signal);
  const badge = stateBadge();
  const vitals = figures(vitalFigures);
  const error = h("p", "trouble");
  const title = h("div", "row", h("h2", { title: stream.name }, stream.name), badge.element);
  const element = h(
    "a",
    { className: "tile card", href: `#/streams/${stream.name}` },
    picture.element,
    h("div", "caption", title, vitals.element, error),
  );

  function showPicture() {
    if (inSight.has(element))
      picture.show(stream, { width: 480, fps: Math.min(15, pictureBudget / inSight.size) });
    else picture.stop();
  }
  const observer = new IntersectionObserver(
    (entries) => {
      if (entries.at(-1)?.isIntersecting) inSight.add(element);
      else inSight.delete(element);
      showPicture();
    },
    { rootMargin: "200px" },
  );
  observer.observe(element);

  return {
    element,
    /** @param {Stream} latest */
    update(latest) {
      stream = latest;
      badge.update(stream.state);
      vitals.update(stream);
      setText(error, stream.error);
      error.title = stream.error;
      showPicture();
    },
    close() {
      observer.disconnect();
      inSight.delete(element);
      closed.abort();
    },
  };
}

/** @param {Folder} first */
function folderCard({ name }) {
  const current = h("p", "muted");
  const progress = h("progress", { ariaLabel: `Files finished in ${name}` });
  const error = h("p", "trouble");
  const counts = figures({
    Waiting: (/** @type {Folder} */ folder) => folder.waiting.toLocaleString(),
    Done: (folder) => folder.done.toLocaleString(),
    Failed: (folder) => folder.failed.toLocaleString(),
  });
  return {
    element: h("div", "folder card caption", h("h2", {}, name), current, progress, counts.element, error),
    /** @param {Folder} folder */
    update(folder) {
      setText(current, folder.current ? `Filtering ${folder.current}` : "Watching for files");
      progress.max = Math.max(1, folder.done + folder.failed + folder.waiting + (folder.current ? 1 : 0));
      progress.value = folder.done + folder.failed;
      counts.update(folder);
      setText(error, folder.error);
    },
  };
}

/** @type {(visit: Visit) => Page} */
export function overviewPage({ control, signal, refresh }) {
  const add = () =>
    control && button("Add stream", () => addStream(refresh), { icon: "add", look: "primary" });
  const reload = control && button("Reload config", () => api.reload().finally(refresh), { icon: "restart" });
  const summary = h("span", "muted");
  const empty = emptyState(
    "No streams yet",
    "A stream is a camera, a file or a URL, and its filters.",
    add(),
  );
  const tiles = h("div", "tiles");
  const folders = h("div", "tiles");
  const folderSection = h("section", {}, h("div", "heading", h("h1", {}, "Watched folders")), folders);

  /** @type {Set<Element>} */
  const inSight = new Set();
  const showTiles = rows(
    tiles,
    (/** @type {Stream} */ { name }) => name,
    (stream) => tile(stream, inSight),
  );
  const showFolders = rows(folders, (/** @type {Folder} */ { name }) => name, folderCard);
  signal.addEventListener("abort", () => showTiles([]));

  const heading = h("div", "heading", h("h1", {}, "Streams"), summary, h("div", "actions", reload, add()));
  return {
    title: "Streams",
    element: h("div", "page", h("section", {}, heading, empty, tiles), folderSection),
    update({ streams, folders }) {
      const live = streams.filter((stream) => stream.state === "live");
      setText(summary, streams.length > 0 ? `${live.length} of ${streams.length} live` : "");
      empty.hidden = streams.length > 0;
      folderSection.hidden = folders.length === 0;
      showTiles(streams.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })));
      showFolders(folders);
    },
  };
}
