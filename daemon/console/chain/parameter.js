// A parameter's row: its label, control and help. It sends what the user sets and shows what the daemon holds.

/** @import {Parameter} from "../types.js" */
/** @import {Step} from "./step.js" */
import { freshId, h, setText } from "../ui/dom.js";
import { latestOnly } from "../ui/timing.js";
import { errorLine, iconButton, messageOf } from "../ui/widgets.js";
import { controlFor } from "./controls.js";
import { valueOf } from "./step.js";

/**
 * @param {Parameter} parameter
 * @param {(value: string) => Promise<boolean>} send False if the user took the change back.
 */
export function parameterRow(parameter, send) {
  let held = "";
  const error = errorLine();
  const sender = latestOnly(async (/** @type {string} */ value) => {
    try {
      if (!(await send(value))) sender.drop();
      setText(error, "");
    } catch (failure) {
      setText(error, messageOf(failure));
    }
  }, show);
  const control = controlFor(parameter, sender.offer);
  const reset = iconButton(`Reset ${parameter.name}`, "undo", () => {
    control.input.focus();
    sender.offer(parameter.default ?? "");
  });
  const help = h("small", { id: freshId() }, parameter.help);
  control.input.id = freshId();
  control.input.setAttribute("aria-describedby", help.id);
  const label = h("label", { htmlFor: control.input.id }, parameter.name);

  function show() {
    control.show(held);
    const usual = parameter.default ?? held;
    reset.classList.toggle("unneeded", held === usual || Number(held || NaN) === Number(usual || NaN));
  }

  return {
    element: h("div", "parameter", label, control.element, reset, help, error),
    /** @param {Step} step */
    update(step) {
      held = valueOf(step, parameter);
      if (!sender.busy()) show();
    },
  };
}
