/** @import {Page} from "../types.js" */
import { keepToken } from "../token.js";
import { h, setText } from "../ui/dom.js";
import { errorLine, field, whileBusy } from "../ui/widgets.js";

const refusal = "The daemon does not accept this token. Without a config, it makes a new one at each start.";

/**
 * @param {boolean} refused Whether a token has just been refused.
 * @param {() => Promise<void>} retry
 * @returns {Page}
 */
export function signInPage(refused, retry) {
  const input = h("input", { type: "password", name: "token", required: true, autofocus: true });
  const lasting = h("input", { type: "checkbox" });
  const error = errorLine();
  const submit = h("button", "button primary", "Sign in");
  const element = h(
    "form",
    "sign-in card stack",
    h("h1", {}, "Sign in"),
    field("Token", input, "It is in the link that pixelmill serve prints, or in the config's token_file."),
    h("label", "check", lasting, "Remember it in this browser"),
    error,
    submit,
  );
  setText(error, refused ? refusal : "");
  element.onsubmit = async (event) => {
    event.preventDefault();
    setText(error, "");
    keepToken(input.value.trim(), lasting.checked);
    await whileBusy(submit, retry);
    setText(error, refusal); // With a good token, this page is gone by now.
    input.select();
  };
  return { title: "Sign in", element };
}
