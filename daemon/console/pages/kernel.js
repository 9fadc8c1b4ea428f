// The kernel editor. Without a name in the address, it begins a new kernel.

/** @import {Kernel, Page, Stream, Visit} from "../types.js" */
import * as api from "../api.js";
import { codeEditor } from "../kernels/code-editor.js";
import { kernelPreview, placesOf, runsAheadOfMask } from "../kernels/preview.js";
import { startingPoints } from "../kernels/starting-points.js";
import { templates } from "../kernels/templates.js";
import { allowDisplacing } from "../masks/consent.js";
import { confirm } from "../ui/dialogs.js";
import { h, setText } from "../ui/dom.js";
import { backLink, button, field, messageOf, nameInput, report } from "../ui/widgets.js";

class KernelEditor {
  #editor = codeEditor(() => this.#edited());
  #name = nameInput();
  #state = h("span", { className: "muted", role: "status" });
  #apply = button("Apply", () => this.#save(), { look: "primary" });
  #discard = button("Discard edits", () => this.#replaceText(this.#original), { icon: "undo" });
  #preview;
  /** @type {Stream[]} */
  #streams = [];
  /** The text as it was saved, or as it came from a template. */
  #original = "";
  /** The kernel that this page has opened or saved, which it may replace unasked. */
  #own;
  #mayDisplace = false;
  #heading = h("h1");

  /** @param {Visit} visit */
  constructor({ name, query, signal }) {
    this.#own = this.#name.value = name;
    this.#preview = kernelPreview(signal, () => this.#labelButton());
    this.#apply.title = "Ctrl+Enter";
    const start =
      !name &&
      field(
        "Start from",
        startingPoints((source) => this.#replaceText(source)),
      );
    const actions = h("div", "actions", this.#discard, this.#apply);
    const heading = h("div", "heading", backLink("All kernels", "#/kernels"), this.#heading);
    heading.append(this.#state);
    const settings = h(
      "div",
      "settings",
      field("Name", this.#name),
      start,
      field("Run on", this.#preview.select),
      actions,
    );
    const writing = h("div", "writing", settings, this.#editor.element);
    writing.onkeydown = (event) => {
      if (!(event.ctrlKey || event.metaKey) || !["Enter", "s"].includes(event.key)) return;
      event.preventDefault();
      this.#apply.click();
    };
    this.element = h(
      "div",
      "page",
      h("div", {}, heading, h("div", "kernel", writing, this.#preview.element)),
    );
    this.title = this.#heading.textContent = name || "New kernel";
    this.#load(query.get("stream")).catch(report);
  }

  /** Edits that are not applied stay with the tab, also over a reload. */
  get #draftKey() {
    return `pixelmill-draft ${this.#own}`;
  }

  /** @type {NonNullable<Page["update"]>} */
  update(status) {
    this.#streams = status.streams;
    this.#preview.update(status);
  }

  /** @param {string | null} wantedStream */
  async #load(wantedStream) {
    const kernels = await api.kernels();
    const kernel = kernels.find(({ name }) => name === this.#own);
    this.#original = this.#own ? await api.kernelSource(this.#own) : templates["One pixel"];
    this.#editor.setText(sessionStorage.getItem(this.#draftKey) ?? this.#original);
    this.#original = this.#original.replace(/\r\n?/g, "\n"); // As a text area holds it.
    this.#edited();
    for (let number = 1; !this.#name.value; number++) {
      if (!kernels.some(({ name }) => name === `kernel-${number}`)) this.#name.value = `kernel-${number}`;
    }
    const user = kernel && this.#streams.find((stream) => placesOf(stream, kernel).length > 0);
    const only = this.#streams.length === 1 ? this.#streams[0] : undefined;
    this.#preview.choose(wantedStream ?? (user ?? only)?.name ?? "");
  }

  #labelButton() {
    const stream = this.#preview.select.value;
    setText(this.#apply, stream ? `Apply to ${stream}` : "Save");
  }

  #edited() {
    const edited = this.#editor.text() !== this.#original;
    if (edited) sessionStorage.setItem(this.#draftKey, this.#editor.text());
    else sessionStorage.removeItem(this.#draftKey);
    this.#discard.hidden = !edited;
    setText(this.#state, edited ? "Edited" : "");
  }

  /** @param {string} source */
  async #replaceText(source) {
    const edited = this.#editor.text() !== this.#original;
    if (edited && !(await confirm("Discard your edits?", "They have not been applied.", "Discard"))) return;
    this.#editor.setText(source);
    this.#original = this.#editor.text();
    this.#edited();
  }

  /** @param {Kernel} kernel */
  async #mayReplace(kernel) {
    const text = "There is a kernel of this name. Streams that use it will run the new text.";
    if (kernel.name !== this.#own && !(await confirm(`Replace ${kernel.name}?`, text, "Replace")))
      return false;
    if (!runsAheadOfMask(kernel, this.#streams)) return true;
    return (this.#mayDisplace ||= await allowDisplacing());
  }

  /** @type {(name: string, source: string) => void} */
  #adopt(name, source) {
    sessionStorage.removeItem(this.#draftKey);
    this.#own = this.#heading.textContent = name;
    this.#original = source;
    this.#editor.complain([]);
    this.#edited();
    if (this.element.isConnected) history.replaceState(null, "", `#/kernels/${name}`);
  }

  async #save() {
    if (!this.#name.reportValidity()) return;
    const [name, source] = [this.#name.value, this.#editor.text()];
    const earlier = (await api.kernels()).find((kernel) => kernel.name === name);
    if (earlier && !(await this.#mayReplace(earlier))) return;
    setText(this.#state, "Building…");
    try {
      const kernel = await api.saveKernel(name, source);
      this.#adopt(name, source);
      const runs = await this.#preview.run(kernel);
      setText(this.#state, runs ? "Applied" : "Saved");
    } catch (error) {
      this.#editor.complain(error instanceof api.ApiError ? error.problems : [], messageOf(error));
      setText(this.#state, earlier ? "Not applied. The last good text runs on." : "Not applied.");
    }
  }
}

/** @type {(visit: Visit) => Page} */
export const kernelPage = (visit) => new KernelEditor(visit);
