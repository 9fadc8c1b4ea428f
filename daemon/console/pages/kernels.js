// The saved kernels.

/** @import {Kernel, Page, Visit} from "../types.js" */
import * as api from "../api.js";
import { usersOf } from "../kernels/preview.js";
import { confirm } from "../ui/dialogs.js";
import { h, rows, setText } from "../ui/dom.js";
import { emptyState, iconButton, linkButton } from "../ui/widgets.js";

/** @type {(name: string, refresh: Visit["refresh"]) => {element: Element, update: (kernel: Kernel) => void}} */
function kernelCard(name, refresh) {
  async function remove() {
    const { etag } = await api.kernelText(name);
    await confirm(`Delete ${name}?`, "Its text cannot be brought back.", "Delete", () =>
      api.removeKernel(name, etag).then(refresh),
    );
  }
  const link = h("a", { href: `#/kernels/${name}` }, name);
  const title = h("div", "row", h("h2", {}, link), iconButton(`Delete ${name}`, "remove", remove));
  const [description, usage, error] = [h("p"), h("p", "muted"), h("p", "trouble")];
  return {
    element: h("div", "saved-kernel card caption", title, description, usage, error),
    update(kernel) {
      setText(description, kernel.description ?? "");
      const users = usersOf(kernel).join(", ");
      setText(usage, users ? `Runs on ${users}` : "Not in use");
      setText(error, kernel.error);
    },
  };
}

/** @type {(visit: Visit) => Page} */
export function kernelsPage({ refresh }) {
  const create = () => linkButton("New kernel", "#/new-kernel", "add", "primary");
  const empty = emptyState(
    "No kernels yet",
    "Write a filter in OpenCL, and watch it run on a stream.",
    create(),
  );
  empty.hidden = true;
  const list = h("div", "tiles");
  const showCards = rows(
    list,
    (/** @type {Kernel} */ { name }) => name,
    ({ name }) => kernelCard(name, refresh),
  );
  const heading = h("div", "heading", h("h1", {}, "Kernels"), h("div", "actions", create()));
  return {
    title: "Kernels",
    element: h("div", "page", h("section", {}, heading, empty, list)),
    async update() {
      const kernels = await api.kernels().catch(() => undefined); // The status tells what is wrong.
      if (!kernels) return;
      empty.hidden = kernels.length > 0;
      showCards(kernels);
    },
  };
}
