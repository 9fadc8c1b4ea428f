// A text area with invisible text, over a copy that has colours, line numbers and the compiler's complaints.

/** @import {Problem} from "../types.js" */
import { fill, h, rows } from "../ui/dom.js";
import { highlight } from "./highlight.js";

/** @typedef {{text: string, problem?: string}} Line */

/** @param {Line} line */
function lineRow({ text, problem }) {
  const note = problem && h("span", "complaint", problem);
  return { element: h("div", problem ? "line wrong" : "line", ...highlight(text), note), update() {} };
}

/**
 * Tab indents and Enter keeps the indentation. Escape, then Tab, leaves the editor.
 * @param {HTMLTextAreaElement} input
 */
function helpWithIndentation(input) {
  let escaped = false;
  input.onkeydown = (event) => {
    const plain = !(event.shiftKey || event.ctrlKey || event.metaKey || event.altKey || event.isComposing);
    const line = input.value.slice(0, input.selectionStart).split("\n").at(-1) ?? "";
    let insertion = "";
    if (event.key === "Tab" && !escaped && input.selectionStart === input.selectionEnd) insertion = "    ";
    if (event.key === "Enter") insertion = `\n${/^\s*/.exec(line)?.[0]}`;
    escaped = event.key === "Escape";
    // Of all ways to insert text, only this one keeps the undo history.
    if (plain && insertion && document.execCommand("insertText", false, insertion)) event.preventDefault();
  };
}

/** @param {() => void} edited */
export function codeEditor(edited) {
  const input = h("textarea", {
    wrap: "off",
    spellcheck: false,
    autocapitalize: "off",
    ariaLabel: "Kernel source",
  });
  const copy = h("div", { ariaHidden: "true" });
  const list = h("div", { className: "problems", role: "alert" });
  const showLines = rows(copy, (/** @type {Line} */ line, index) => JSON.stringify([index, line]), lineRow);
  /** @type {Map<number, Line>} By line number. A complaint shows for as long as its line reads the same. */
  let complaints = new Map();

  function draw() {
    return showLines(
      input.value.split("\n").map((text, index) => {
        const complaint = complaints.get(index + 1);
        return complaint?.text === text ? complaint : { text };
      }),
    );
  }

  /** @param {Problem} problem */
  function goTo({ line, column }) {
    const lines = input.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    const place = start + Math.min(Math.max(column - 1, 0), lines[line - 1]?.length ?? 0);
    input.setSelectionRange(place, place);
    input.focus({ preventScroll: true });
    draw()[line - 1]?.element.scrollIntoView({ block: "nearest", inline: "start" });
  }

  /** @type {(problem: Problem) => HTMLElement} */
  const problemLink = (problem) =>
    h(
      "button",
      { type: "button", onclick: () => goTo(problem) },
      h("b", {}, `Line ${problem.line}`),
      problem.message,
    );

  /**
   * @param {Problem[]} problems
   * @param {string} [otherwise] Shown if no problem has a line.
   * @param {string} source The text that they were found in. The user may have typed on since.
   */
  function complain(problems, otherwise, source = input.value) {
    const lines = source.split("\n");
    complaints = new Map(
      problems
        .toReversed()
        .map(({ line, message }) => [line, { text: lines[line - 1] ?? "", problem: message }]),
    );
    draw();
    fill(list, ...problems.map(problemLink), problems.length === 0 && otherwise && h("p", {}, otherwise));
    if (problems[0] && source === input.value) goTo(problems[0]);
  }

  helpWithIndentation(input);
  input.oninput = () => {
    draw();
    edited();
  };
  return {
    element: h("div", "editor card", h("div", "code", h("div", "sheet", copy, input)), list),
    complain,
    /** @param {string[]} warnings They take the place of any complaints. */
    warn(warnings) {
      complain([]);
      fill(list, ...warnings.map((warning) => h("p", "warning", h("b", {}, "Warning"), warning)));
    },
    text: () => input.value,
    /** @param {string} text */
    setText(text) {
      input.value = text;
      complain([]);
    },
  };
}
