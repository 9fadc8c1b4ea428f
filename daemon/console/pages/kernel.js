// The kernel editor. Without a name in the address, it begins a new kernel.

/** @import {Kernel, KernelText, Page, Stream, Visit} from "../types.js" */
import * as api from "../api.js";
import { codeEditor } from "../kernels/code-editor.js";
import { kernelPreview, placesOf, runsAheadOfMask, usersOf } from "../kernels/preview.js";
import { saveKernel } from "../kernels/saving.js";
import { startingPoints } from "../kernels/starting-points.js";
import { templates } from "../kernels/templates.js";
import { allowDisplacing, allowRewritingMask } from "../masks/consent.js";
import { confirm } from "../ui/dialogs.js";
import { h, setText } from "../ui/dom.js";
import { latestOnly } from "../ui/timing.js";
import { backLink, button, field, messageOf, nameInput, report } from "../ui/widgets.js";

class KernelEditor {
  #editor = codeEditor(() => this.#edited());
  #name = nameInput();
  #state = h("span", { className: "muted", role: "status" });
  #apply = button("Apply", () => this.#submit(), { look: "primary" });
  #discard = button("Discard edits", () => this.#discardEdits(), { icon: "undo" });
  /** A text that is applied while another builds is sent after it. */
  #sender = latestOnly(
    (/** @type {{name: string, source: string}} */ { name, source }) => this.#save(name, source),
    () => (this.#apply.ariaBusy = null),
  );
  #signal;
  #preview;
  /** @type {Stream[]} */
  #streams = [];
  /** The text as it was saved, or as it came from a template. */
  #original = "";
  /** The kernel that this page has opened or saved. */
  #own;
  /** The version of that kernel which the edits began with, and which they may replace unasked. */
  #etag = "";
  /** Whether the user has been asked about masks. Once is enough. */
  #mayAffectMasks = false;
  #heading = h("h1");

  /** @param {Visit} visit */
  constructor({ name, query, signal }) {
    this.#own = this.#name.value = name;
    this.#signal = signal;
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
      this.#submit();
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
    return `pixelmill-edits ${this.#own}`;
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
    const draft = sessionStorage.getItem(this.#draftKey);
    const saved = this.#own ? await api.kernelText(this.#own) : { source: templates["One pixel"], etag: "" };
    if (this.#own && !kernel) report(`There is no kernel ${this.#own}.`);
    this.#begin(saved, draft === null ? saved : JSON.parse(draft));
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

  /** @type {(original: KernelText, shown?: KernelText) => void} */
  #begin(original, shown = original) {
    this.#original = original.source.replace(/\r\n?/g, "\n"); // As a text area holds it.
    this.#etag = shown.etag;
    this.#editor.setText(shown.source);
    this.#edited();
  }

  #edited() {
    const source = this.#editor.text();
    const edited = source !== this.#original;
    if (edited) sessionStorage.setItem(this.#draftKey, JSON.stringify({ source, etag: this.#etag }));
    else sessionStorage.removeItem(this.#draftKey);
    this.#discard.hidden = !edited;
    if (!this.#sender.busy()) setText(this.#state, edited ? "Edited" : "");
  }

  /** @param {string} source */
  async #replaceText(source, etag = this.#etag) {
    const edited = this.#editor.text() !== this.#original;
    if (edited && !(await confirm("Discard your edits?", "They have not been applied.", "Discard"))) return;
    this.#begin({ source, etag });
  }

  /** Goes back to the text that is saved now, which may be someone else's. */
  async #discardEdits() {
    const saved = this.#own ? await api.kernelText(this.#own) : undefined;
    await (saved?.etag ? this.#replaceText(saved.source, saved.etag) : this.#replaceText(this.#original));
  }

  #submit() {
    if (!this.#name.reportValidity()) return;
    this.#apply.ariaBusy = "true";
    this.#sender.offer({ name: this.#name.value, source: this.#editor.text() });
    return this.#sender.finished();
  }

  /** @param {Kernel} kernel */
  async #mayChange(kernel) {
    if (kernel.hides_areas && usersOf(kernel).length > 0)
      return (this.#mayAffectMasks ||= await allowRewritingMask());
    return !runsAheadOfMask(kernel, this.#streams) || (this.#mayAffectMasks ||= await allowDisplacing());
  }

  /** @type {(name: string, saved: KernelText) => void} */
  #adopt(name, { source, etag }) {
    sessionStorage.removeItem(this.#draftKey);
    this.#own = this.#heading.textContent = name;
    this.#original = source;
    this.#etag = etag;
    this.#edited();
    if (this.element.isConnected) history.replaceState(null, "", `#/kernels/${name}`);
  }

  /** @type {(name: string, source: string) => Promise<void>} */
  async #save(name, source) {
    setText(this.#state, "Building…");
    const outcome = (await this.#store(name, source)) ?? (await this.#run(name));
    setText(this.#state, source === this.#editor.text() ? outcome : "Edited");
  }

  /** @type {(name: string, source: string) => Promise<string | undefined>} The status, if it is not saved. */
  async #store(name, source) {
    let refused = "Not applied.";
    try {
      const earlier = (await api.kernels()).find((kernel) => kernel.name === name);
      if (earlier && !(await this.#mayChange(earlier))) return refused;
      if (earlier && usersOf(earlier).length > 0) refused += " The last good text runs on.";
      const etag = name === this.#own ? this.#etag : "";
      const unanswered = () => setText(this.#state, "No answer. Finding out whether it was saved…");
      const saved = await saveKernel({ name, source, etag, unanswered, signal: this.#signal });
      if (!saved) return refused;
      this.#adopt(name, { source, etag: saved.etag });
      this.#editor.warn(saved.warnings);
      return undefined;
    } catch (error) {
      this.#editor.complain(error instanceof api.ApiError ? error.problems : [], messageOf(error), source);
      return refused;
    }
  }

  /** @type {(name: string) => Promise<string>} Brings a saved kernel to the chosen stream, and gives the status. */
  async #run(name) {
    const chosen = this.#preview.select.value;
    try {
      const stream = await this.#preview.run(name);
      if (!stream) return "Saved";
      const stopped = ["failed", "disabled"].includes(stream.state);
      return stopped ? `Saved, but ${chosen} cannot run: ${stream.error}` : "Applied";
    } catch (error) {
      this.#editor.complain([], messageOf(error));
      return api.isUnanswered(error)
        ? `Saved. No answer about ${chosen}.`
        : `Saved, but not added to ${chosen}.`;
    }
  }
}

/** @type {(visit: Visit) => Page} */
export const kernelPage = (visit) => new KernelEditor(visit);
