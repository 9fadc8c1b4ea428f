import * as api from "../api.js";
import { ask } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { field, nameInput, textInput } from "../ui/widgets.js";

/** @type {{label: string, example: string, outputs: (target: string) => object[]}[]} */
const outputKinds = [
  { label: "None, only watch it here", example: "", outputs: () => [] },
  { label: "Raw frames on a socket", example: "/run/pixelmill/door.sock", outputs: (listen) => [{ listen }] },
  {
    label: "MPEG-TS for players",
    example: "127.0.0.1:9000",
    outputs: (listen) => [{ listen, format: "mpegts" }],
  },
  { label: "Push to a server", example: "rtsp://127.0.0.1:8554/door", outputs: (push) => [{ push }] },
  {
    label: "Record",
    example: "/var/lib/pixelmill/door/%Y%m%d-%H%M%S.mp4",
    outputs: (record) => [{ record }],
  },
];

/**
 * Asks for a new stream's settings, adds it, and opens its page.
 * @param {() => Promise<void>} refresh
 */
export async function addStream(refresh) {
  const name = nameInput();
  const input = textInput({ name: "input", required: true, placeholder: "rtsp://camera.example/main" });
  const username = textInput();
  const password = h("input", { type: "password", autocomplete: "new-password" });
  const account = h("div", "pair", field("User name", username), field("Password", password));
  const loop = h("input", { type: "checkbox" });
  const repeat = h("label", "check", loop, "Repeat it when it ends");
  const kind = h("select", {}, ...outputKinds.map(({ label }) => h("option", {}, label)));
  const target = textInput();
  const targetField = field("Where", target);

  function adapt() {
    account.hidden = !input.value.includes("://");
    repeat.hidden = !account.hidden || /^($|test:|stream:|\/dev\/)/.test(input.value);
    target.placeholder = outputKinds[kind.selectedIndex]?.example ?? "";
    target.required = target.placeholder !== "";
    targetField.hidden = !target.required;
  }
  input.oninput = kind.onchange = adapt;
  adapt();

  async function submit() {
    await api.addStream(name.value, {
      input: input.value.trim(),
      ...(!account.hidden && { username: username.value, password: password.value }),
      loop: !repeat.hidden && loop.checked,
      outputs: outputKinds[kind.selectedIndex]?.outputs(target.value.trim()),
    });
    await refresh();
  }
  const added = await ask(
    { title: "Add a stream", action: "Add", submit },
    field("Name", name),
    field(
      "Input",
      input,
      "A URL, a file, /dev/video0, stream:NAME for another stream, or test: for a pattern.",
    ),
    account,
    repeat,
    field("Output", kind),
    targetField,
  );
  if (added) location.hash = `#/streams/${name.value}`;
}
