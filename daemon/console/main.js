// Polls the status, and shows the page that the address's fragment names.

/** @import {Page, Status, Visit} from "./types.js" */
import * as api from "./api.js";
import { kernelPage } from "./pages/kernel.js";
import { kernelsPage } from "./pages/kernels.js";
import { overviewPage } from "./pages/overview.js";
import { signInPage } from "./pages/sign-in.js";
import { streamPage } from "./pages/stream.js";
import { forgetToken, takeTokenFromAddress, token } from "./token.js";
import { closeDialogs } from "./ui/dialogs.js";
import { shell } from "./ui/shell.js";
import { sleep } from "./ui/timing.js";
import { emptyState } from "./ui/widgets.js";

const frame = shell(signOut);
/** @type {Status | undefined} */
let status;
/** @type {{key: string, page: Page, left: AbortController} | undefined} */
let shown;
let latestRequest = 0;
/** Where the user last went. A page may then give itself another address without being opened again. */
let address = "";

/**
 * Opens a page, unless one with this key is open for the present address.
 * @param {string} key
 * @param {(signal: AbortSignal) => Page} open
 */
function show(key, open) {
  if (shown?.key === key) return;
  shown?.left.abort();
  closeDialogs();
  const left = new AbortController();
  shown = { key, page: open(left.signal), left };
  frame.show(shown.page);
}

/** @type {(title: string, text: string) => Page} */
const messagePage = (title, text) => ({ title, element: emptyState(title, text) });

/** @type {(section: string, visit: Visit) => Page} */
function pageFor(section, visit) {
  if (section === "streams" && visit.name) return streamPage(visit);
  if (section !== "kernels" && section !== "new-kernel") return overviewPage(visit);
  if (!visit.control) return messagePage("This token can only look", "Kernels need the control token.");
  return section === "kernels" && !visit.name ? kernelsPage(visit) : kernelPage(visit);
}

function render() {
  if (!status) return;
  const [path = "", search] = address.split("?");
  const [, section = "", name = ""] = path.split("/");
  const visit = { name, query: new URLSearchParams(search), control: status.access === "control", refresh };
  show(status.access, (signal) => pageFor(section, { ...visit, signal }));
  frame.update(status, section.includes("kernel") ? "kernels" : "streams");
  shown?.page.update?.(status);
}

/** @param {boolean} refused */
function askForToken(refused) {
  status = undefined;
  frame.update(undefined);
  show(`sign-in ${refused}`, () => signInPage(refused, refresh));
}

function signOut() {
  forgetToken();
  refresh();
}

async function refresh() {
  const request = ++latestRequest;
  const sent = token();
  const answer = await api.status().catch((/** @type {api.ApiError} */ error) => error);
  if (request !== latestRequest) return;
  if (!(answer instanceof Error)) {
    status = answer;
    render();
  } else if (answer.status === 401) {
    forgetToken();
    askForToken(sent !== "");
  } else if (status) {
    frame.offline();
  } else {
    show("offline", () => messagePage("The daemon does not answer", "This page keeps trying."));
  }
}

function followAddress() {
  takeTokenFromAddress();
  address = location.hash;
  shown?.left.abort();
  shown = undefined;
  render();
  return refresh();
}

addEventListener("hashchange", followAddress);
await followAddress();
for (;;) {
  await sleep(1000);
  if (!document.hidden && (token() || status)) await refresh();
}
