// A step is a filter in a chain: the text that stands for it, and what the daemon says about it.

/** @import {ChainFilter, Parameter, Stream} from "../types.js" */

/** @typedef {ChainFilter & {text: string}} Step */

/**
 * A step of which only the text is known.
 * @type {(text: string) => Step}
 */
export function stepFrom(text) {
  const word = /^\s*((?:'[^']*'|"[^"]*"|\\.|\S)*)/.exec(text)?.[1] ?? "";
  const name = word.replace(/'([^']*)'|"([^"]*)"|\\(.)/g, "$1$2$3");
  return {
    text,
    name,
    built_in: !/[./]/.test(name),
    hides_areas: false,
    description: "",
    example: "",
    parameters: [],
    results: [],
    values: {},
  };
}

/**
 * A slider or a drawing cannot show keyframes, so such a value is edited as text.
 * @type {(step: Step) => Step}
 */
function withKeyframesAsText(step) {
  const parameters = step.parameters.map((parameter) =>
    parameter.kind !== "file" && valueOf(step, parameter).includes("@")
      ? { ...parameter, kind: /** @type {const} */ ("text") }
      : parameter,
  );
  return { ...step, parameters };
}

/** @type {(stream: Stream & {chain?: ChainFilter[]}) => Step[]} */
export const stepsOf = ({ filters, masks, chain = [] }) =>
  filters.map((text, index) =>
    withKeyframesAsText({ ...stepFrom(text), ...chain[index], hides_areas: masks.includes(index) }),
  );

/**
 * When the filter acts, in words. Empty if it always does.
 * @type {(step: Step) => string}
 */
export function spanOf({ values, parameters }) {
  const ends = ["from", "to"].filter((key) => values[key] && !parameters.some(({ name }) => name === key));
  return ends.length > 0 ? `Acts only ${ends.map((key) => `${key} ${values[key]}`).join(" ")}.` : "";
}

/**
 * Equal for two chains that differ in values alone.
 * @type {(steps: Step[]) => string}
 */
export const outlineOf = (steps) => JSON.stringify(steps.map((step) => step.name));

/** @type {(step: Step) => string} */
export const titleOf = ({ name }) => name.slice(name.lastIndexOf("/") + 1);

/** @type {(step: Step, parameter: Parameter) => string} */
export const valueOf = ({ values }, parameter) =>
  (Object.hasOwn(values, parameter.name) ? values[parameter.name] : parameter.default) ?? "";
