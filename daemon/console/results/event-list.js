// A stream's latest events, each with its picture and its clips.

/** @import {StoredEvent} from "../types.js" */
import * as api from "../api.js";
import { openDialog } from "../ui/dialogs.js";
import { h, rows } from "../ui/dom.js";
import { button } from "../ui/widgets.js";

const pageLength = 12;
const mostEvents = 1000; // That the API gives at once.

/**
 * The console may be under a proxy's path.
 * @type {(address: string) => string}
 */
const relative = (address) => address.replace(/^\//, "");

/** @type {(title: string, address: string) => void} */
function playClip(title, address) {
  const source = relative(address);
  const video = h("video", { src: source, controls: true, autoplay: true, playsInline: true });
  openDialog(title, video, h("a", { href: source, download: "" }, "Download"));
}

/** @param {StoredEvent} event */
function eventRow({ result, start, end, picture, clips }) {
  const when = new Date(start).toLocaleString();
  const length = end ? `${Math.round((Date.parse(end) - Date.parse(start)) / 1000)} s` : "going on";
  const buttons = clips.map(({ url }, index) =>
    button(clips.length > 1 ? `Clip ${index + 1}` : "Clip", () => playClip(`${result}, ${when}`, url), {
      icon: "play",
    }),
  );
  return {
    element: h(
      "li",
      "event",
      picture ? h("img", { src: relative(picture), alt: "", loading: "lazy" }) : h("span"),
      h("div", {}, h("p", {}, when), h("p", "muted", `${result} · ${length}`)),
      h("div", "actions", ...buttons),
    ),
    update() {},
  };
}

/** @param {string} name */
export function eventList(name) {
  let limit = pageLength;
  let fetching = false;
  const list = h("ul", "list");
  const more = button("Earlier events", () => {
    limit = Math.min(limit + pageLength, mostEvents);
    return update();
  });
  const element = h(
    "section",
    { className: "card caption wide", hidden: true },
    h("h2", {}, "Events"),
    list,
    more,
  );
  const show = rows(
    list,
    (/** @type {StoredEvent} */ { id, end, picture, clips }) => JSON.stringify([id, end, picture, clips]),
    eventRow,
  );

  async function update() {
    if (fetching) return;
    fetching = true;
    // The status tells of a daemon that does not answer.
    const events = await api.storedEvents(name, limit).catch(() => []);
    fetching = false;
    show(events);
    element.hidden = events.length === 0;
    more.hidden = events.length < limit || limit === mostEvents;
  }

  return { element, update };
}
