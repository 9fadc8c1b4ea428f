// A control for each kind of parameter. Values are text, as after `key=`.

/** @import {Parameter} from "../types.js" */
import { h } from "../ui/dom.js";
import { report, textInput } from "../ui/widgets.js";
import { splitColour } from "./colour.js";
import { sliderScale } from "./slider-scale.js";

/**
 * @typedef {{element: HTMLElement, input: HTMLElement, show: (value: string) => void}} Control
 * @typedef {(parameter: Parameter, change: (value: string) => void) => Control} MakeControl
 */

/**
 * A field that reports its text on Enter or when it is left. Until then, what the user has typed stays.
 * It is dropped if someone else has changed the value meanwhile, who may have added an area to a mask.
 * @param {Partial<HTMLInputElement>} properties
 * @param {(value: string) => void} change
 */
function typedField(properties, change) {
  const input = textInput(properties);
  let typing = false;
  /** @type {string | undefined} The daemon's value. Unknown while the user's own is on its way. */
  let held;
  /** @type {string | undefined} What that was when the user began to type. */
  let seen;
  input.oninput = () => {
    if (!typing) seen = held;
    typing = true;
  };
  input.onblur = () => (typing = false);
  input.onchange = () => {
    const overtaken = typing && seen !== undefined && seen !== held;
    typing = false;
    if (overtaken) {
      input.value = held ?? "";
      return report("The value has changed meanwhile, so your change was not made.");
    }
    held = undefined;
    change(input.value);
  };
  /** @param {string} value */
  function show(value) {
    held = value;
    if (!typing && input.value !== value) input.value = value;
  }
  return { element: input, input, show };
}

/** @type {MakeControl} */
function scalar({ name, kind, range, default: usual }, change) {
  const step = kind === "integer" ? "1" : "any";
  const exact = typedField({ type: "number", step, ariaLabel: `${name}, as a number` }, change);
  const showExact = (/** @type {string} */ value) => exact.show(String(parseFloat(value)));
  if (!range || range[0] === range[1]) return { ...exact, show: showExact };

  Object.assign(exact.input, { min: range[0], max: range[1] });
  const scale = sliderScale(range, parseFloat(usual ?? "") || 0, kind === "integer");
  const input = h("input", { type: "range", ariaLabel: name });
  Object.assign(input, scale.track);
  input.oninput = () => {
    const value = String(scale.valueAt(input.valueAsNumber));
    showExact(value);
    change(value);
  };
  return {
    element: h("div", "slider", input, exact.element),
    input,
    show(value) {
      const number = parseFloat(value);
      // Neighbouring positions can stand for one value, and the arrow keys must get past them.
      if (scale.valueAt(input.valueAsNumber) !== number) input.valueAsNumber = scale.positionOf(number);
      input.ariaValueText = value;
      showExact(value);
    },
  };
}

/** @type {MakeControl} */
function vector(parameter, change) {
  /** @type {string[]} */
  let numbers = [];
  const parts = Array.from({ length: parameter.length }, (_, index) =>
    scalar({ ...parameter, name: `${parameter.name} ${index + 1}` }, (value) => {
      numbers[index] = value;
      change(numbers.join(","));
    }),
  );
  const element = h("div", "vector", ...parts.map((part) => part.element));
  return {
    element,
    input: parts[0]?.input ?? element,
    show(value) {
      const given = value.split(",");
      numbers = parts.map((_, index) => given[index] ?? value); // One number stands for all.
      parts.forEach((part, index) => part.show(numbers[index] ?? ""));
    },
  };
}

/** @type {MakeControl} */
const quantity = (parameter, change) => (parameter.length > 1 ? vector : scalar)(parameter, change);

/** @type {MakeControl} */
function toggle(_, change) {
  const input = h("input", { type: "checkbox", role: "switch" });
  input.onchange = () => change(String(input.checked));
  return { element: input, input, show: (value) => (input.checked = /^(true|yes|on|1)$/i.test(value)) };
}

/** @type {MakeControl} */
function choice({ choices = [] }, change) {
  const input = h("select", {}, ...choices.map((value) => h("option", { value }, value)));
  input.onchange = () => change(input.value);
  return { element: input, input, show: (value) => input.value !== value && (input.value = value) };
}

/** @type {MakeControl} */
function colour({ name }, change) {
  const written = typedField({ className: "mono", ariaLabel: `${name}, as text` }, change);
  const input = h("input", { type: "color" });
  let alpha = "";
  input.oninput = () => change(input.value + alpha);
  return {
    element: h("div", "colour", input, written.element),
    input,
    show(value) {
      [input.value, alpha] = splitColour(value);
      written.show(value);
    },
  };
}

/**
 * The value has a picture on each line, which a text field cannot show.
 * @type {MakeControl}
 */
function pictures(_, change) {
  const placeholder = "stream:NAME | a path | a URL";
  const field = typedField({ className: "mono", placeholder }, (text) =>
    change(text.replace(/\s*\|\s*/g, "\n")),
  );
  return { ...field, show: (value) => field.show(value.replaceAll("\n", " | ")) };
}

/** @type {Record<Parameter["kind"], MakeControl>} */
const makers = {
  number: quantity,
  integer: quantity,
  boolean: toggle,
  choice,
  colour,
  list: (_, change) => typedField({ className: "mono", placeholder: "Numbers, with commas" }, change),
  text: (_, change) => typedField({}, change),
  file: (parameter, change) =>
    parameter.type === "picture[]"
      ? pictures(parameter, change)
      : typedField({ className: "mono", placeholder: "A path on the daemon's machine" }, change),
};

/** @type {MakeControl} */
export const controlFor = (parameter, change) => makers[parameter.kind](parameter, change);
