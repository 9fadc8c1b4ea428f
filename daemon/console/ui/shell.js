// What surrounds every page: the top bar, and a banner for trouble with the daemon itself.

/** @import {Page, Status} from "../types.js" */
import { h, setText } from "./dom.js";
import { iconButton } from "./widgets.js";

/** @param {Status} status */
function troubleOf(status) {
  if (!status.healthy) return "The daemon is not making progress: its device or its sockets are stuck.";
  return status.config_error && `The config could not be reloaded: ${status.config_error}`;
}

/** @param {() => void} signOut */
export function shell(signOut) {
  const streams = h("a", { href: "#/" }, "Streams");
  const kernels = h("a", { href: "#/kernels" }, "Kernels");
  const viewOnly = h("span", "badge", "view only");
  const device = h("span", "device");
  const leave = iconButton("Sign out", "leave", signOut);
  const nav = h("nav", { hidden: true }, streams, kernels, device, viewOnly, leave);
  const brand = h(
    "a",
    { className: "brand", href: "#/" },
    h("img", { src: "icon.svg", alt: "" }),
    "Pixelmill",
  );
  const banner = h("p", { className: "banner", role: "status" });
  const main = h("main", { tabIndex: -1 });
  document.body.append(h("header", "top", brand, nav), banner, main);

  return {
    /** @param {Page} page */
    show(page) {
      document.title = `${page.title} · Pixelmill`;
      main.replaceChildren(page.element);
      main.focus();
      main.querySelector("input[autofocus]")?.closest("input")?.focus();
      scrollTo(0, 0);
    },
    /**
     * @param {Status | undefined} status Nothing before the user has signed in.
     * @param {"streams" | "kernels"} [section]
     */
    update(status, section) {
      nav.hidden = !status;
      main.classList.remove("offline");
      setText(banner, status ? troubleOf(status) : "");
      if (!status) return;
      kernels.hidden = status.access === "view";
      viewOnly.hidden = !kernels.hidden;
      streams.ariaCurrent = section === "streams" ? "page" : null;
      kernels.ariaCurrent = section === "kernels" ? "page" : null;
      setText(device, `${status.device} · ${status.version}`);
    },
    offline() {
      main.classList.add("offline");
      setText(banner, "The daemon does not answer. This page keeps trying.");
    },
  };
}
