import { svg } from "./dom.js";

const strokes = {
  add: "M10 4v12M4 10h12",
  back: "M12 4l-6 6 6 6",
  close: "M5 5l10 10M15 5L5 15",
  code: "M7 6l-4 4 4 4M13 6l4 4-4 4",
  copy: "M7 7h10v10H7zM13 7V3H3v10h4",
  done: "M4 10.5l4 4 8-9",
  down: "M10 4v12M5 11l5 5 5-5",
  edit: "M4 16l1-4 8-8 3 3-8 8zM11 6l3 3",
  leave: "M8 4H4v12h4M8 10h9M14 7l3 3-3 3",
  mask: "M4 6l9-3 4 9-8 5-5-4z",
  play: "M6 4l10 6-10 6z",
  rectangle: "M3 5h14v10H3z",
  remove: "M4 6h12M8 6V3h4v3M5.5 6l1 11h7l1-11",
  restart: "M16 10a6 6 0 1 1-2-4.5L16 7M16 3v4h-4",
  undo: "M7 4L4 7l3 3M4 7h8a4 4 0 0 1 0 9H7",
  up: "M10 16V4M5 9l5-5 5 5",
};

/** @typedef {keyof typeof strokes} IconName */

/** @param {IconName} name */
export function icon(name) {
  const path = svg("path", { d: strokes[name] });
  return svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, path);
}
