// One stream: its picture, its chain and its figures.

/** @import {Page, Visit} from "../types.js" */
import * as api from "../api.js";
import { workbench } from "../chain/workbench.js";
import { eventList } from "../results/event-list.js";
import { liveResults } from "../results/live-results.js";
import { ask, confirm, openDialog } from "../ui/dialogs.js";
import { h, setText } from "../ui/dom.js";
import { canPlay } from "../ui/player.js";
import {
  backLink,
  button,
  emptyState,
  errorLine,
  field,
  linkButton,
  stateBadge,
  textInput,
} from "../ui/widgets.js";
import { streamFacts } from "./stream-facts.js";

/** @param {string} name */
async function showToml(name) {
  const value = await api.streamToml(name);
  const text = h("textarea", { readOnly: true, rows: 14, wrap: "off", ariaLabel: "TOML" }, value);
  const result = h("span", { className: "muted", role: "status" });
  function copy() {
    text.select();
    // navigator.clipboard is missing on plain HTTP, which is usual on a local network.
    setText(result, document.execCommand("copy") ? "Copied" : "Copy the selected text");
  }
  openDialog(
    `${name} as TOML`,
    h("p", "muted", "Paste this into the config, and fill in each ***. It marks what may be a secret."),
    text,
    h("div", "actions", result, button("Copy", copy, { icon: "copy", look: "primary" })),
  );
}

/**
 * Sets the camera's account and nothing else, so the stream's other secrets need not be known.
 * @param {Visit} visit
 */
async function changeAccount({ name, refresh }) {
  const stream = await api.stream(name);
  const username = textInput({ value: stream.settings?.username ?? "", required: true });
  const password = h("input", { type: "password", autocomplete: "new-password" });
  const submit = () =>
    api
      .patchStream(stream, { username: username.value, password: password.value, password_file: null })
      .then(refresh);
  await ask(
    { title: "The camera's account", action: "Apply", submit },
    field("User name", username),
    field("Password", password, "This account replaces any in the input's URL."),
  );
}

/** @param {Visit} visit */
function streamActions(visit) {
  const { name, refresh } = visit;
  async function remove() {
    const stream = await api.stream(name);
    const text = "Its outputs close, and it stays away after a restart.";
    const submit = () => api.removeStream(stream).then(refresh);
    await confirm(`Remove ${name}?`, text, "Remove", () => submit().then(() => (location.hash = "#/")));
  }
  async function revert() {
    const stream = await api.stream(name);
    const text = "It goes back to its table in the config. Changes made here are lost, masks too.";
    return confirm(`Revert ${name}?`, text, "Revert", () => api.revertStream(stream).then(refresh));
  }
  return {
    toml: button("TOML", () => showToml(name), { icon: "copy" }),
    account: button("Account", () => changeAccount(visit), { icon: "edit" }),
    restart: button("Restart", () => api.restartStream(name).then(refresh), { icon: "restart" }),
    revert: button("Revert", revert, { icon: "undo" }),
    remove: button("Remove", remove, { icon: "remove" }),
  };
}

/**
 * Two buttons, of which the one for the other way of watching shows.
 * @param {(video: boolean) => void} showVideo
 */
function watchButtons(showVideo) {
  const video = button("Video", () => choose(true), { icon: "play" });
  const pictures = button("Pictures", () => choose(false), { icon: "rectangle" });
  /** @param {boolean} chosen */
  function choose(chosen) {
    video.hidden = chosen || !canPlay;
    pictures.hidden = !chosen;
    showVideo(chosen);
  }
  choose(false);
  return [video, pictures];
}

/** @type {(visit: Visit) => Page} */
export function streamPage(visit) {
  const { name, control, signal } = visit;
  const bench = workbench(name, control, signal);
  const facts = streamFacts();
  const results = liveResults(bench.session, signal);
  const events = eventList(name);
  bench.frame.append(results.boxes);
  facts.element.append(results.card, events.element);
  const badge = stateBadge();
  const input = h("code", "muted source");
  const error = errorLine();
  const actions = streamActions(visit);
  const heading = h(
    "div",
    "heading",
    backLink("All streams", "#/"),
    h("h1", {}, name),
    badge.element,
    input,
    h("div", "actions", ...watchButtons(bench.showVideo), ...(control ? Object.values(actions) : [])),
  );
  const body = h("div", {}, heading, error, h("div", "stream", bench.stage, bench.chain, facts.element));
  const missing = emptyState(
    "No such stream",
    `There is no stream ${name}.`,
    linkButton("All streams", "#/", "back"),
  );

  return {
    title: name,
    element: h("div", "page", body, missing),
    update(status) {
      const stream = status.streams.find((other) => other.name === name);
      body.hidden = !stream;
      missing.hidden = !body.hidden;
      bench.update(status);
      if (!stream) return;
      badge.update(stream.state);
      setText(input, stream.input);
      input.title = stream.input;
      setText(error, stream.error);
      actions.account.hidden = !stream.input.includes("://");
      actions.revert.hidden = !(stream.changed && stream.configured);
      facts.update(stream);
      events.update();
    },
  };
}
