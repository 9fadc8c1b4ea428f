// The daemon's HTTP API. Addresses are relative, so the console also works under a proxy's path.

/** @import {Filter, Kernel, KernelText, Problem, SavedKernel, Status, StoredEvent, StreamDetail} from "./types.js" */
import { token } from "./token.js";

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer.
   * @param {string} message
   * @param {Problem[]} problems
   */
  constructor(status, message, problems = []) {
    super(message);
    this.status = status;
    this.problems = problems;
  }
}

/**
 * Whether a change was refused because someone else's came first.
 * @type {(error: unknown) => boolean}
 */
export const isConflict = (error) => error instanceof ApiError && error.status === 412;

/**
 * Whether a change may have been made although it seems to have failed. 502 and 504 come from a proxy.
 * @type {(error: unknown) => boolean}
 */
export const isUnanswered = (error) => error instanceof ApiError && [0, 502, 504].includes(error.status);

/** @returns {never} */
function noAnswer() {
  throw new ApiError(0, "The daemon does not answer.");
}

/**
 * @param {string} method
 * @param {string} path
 * @param {{body?: string, headers?: Record<string, string>, signal?: AbortSignal}} options
 */
async function request(method, path, options = {}) {
  if (!/^[ -~]+$/.test(token())) throw new ApiError(401, "This cannot be a token.");
  const headers = { ...options.headers, Authorization: `Bearer ${token()}` };
  const response = await fetch(`api/${path}`, { ...options, method, headers }).catch(noAnswer);
  if (response.ok) return response;
  const failure = await response.json().catch(() => ({ error: `HTTP status ${response.status}` }));
  throw new ApiError(response.status, failure.error, failure.problems);
}

/** @type {(response: Response) => Promise<any>} */
const json = (response) => response.json().catch(noAnswer);
/** @type {(response: Response) => Promise<string>} */
const text = (response) => response.text().catch(noAnswer);
/**
 * A proxy that compresses answers marks their tags as weak.
 * @type {(response: Response) => string}
 */
const etagOf = (response) => response.headers.get("ETag")?.replace(/^W\//, "") ?? "";
/** @type {(response: Response) => Promise<StreamDetail>} */
const taggedStream = async (response) => ({ ...(await json(response)), etag: etagOf(response) });
/**
 * Makes a change depend on the version that was read. Without a tag, on there being none yet.
 * @type {(etag: string) => {headers: Record<string, string>}}
 */
const replacing = (etag) => ({ headers: { [etag ? "If-Match" : "If-None-Match"]: etag || "*" } });
/** @type {(value: unknown, etag: string) => {body: string, headers: Record<string, string>}} */
const sending = (value, etag) => ({ body: JSON.stringify(value), ...replacing(etag) });
/** @type {(name: string) => string} */
const streamPath = (name) => `streams/${encodeURIComponent(name)}`;
/** @type {(name: string) => string} */
const kernelPath = (name) => `kernels/${encodeURIComponent(name)}`;

/** @type {() => Promise<Status>} */
export const status = () => request("GET", "status", { signal: AbortSignal.timeout(8000) }).then(json);

/** @type {() => Promise<Status>} */
export const reload = () => request("POST", "reload").then(json);

/** @type {(name: string) => Promise<StreamDetail>} */
export const stream = (name) => request("GET", streamPath(name)).then(taggedStream);

/** @type {(name: string, settings: object) => Promise<unknown>} */
export const addStream = (name, settings) => request("PUT", streamPath(name), sending(settings, ""));

/** @type {(stream: StreamDetail, keys: object) => Promise<unknown>} */
export const patchStream = ({ name, etag }, keys) => request("PATCH", streamPath(name), sending(keys, etag));

/** @type {(stream: StreamDetail) => Promise<unknown>} */
export const removeStream = ({ name, etag }) => request("DELETE", streamPath(name), replacing(etag));

/** @type {(name: string) => Promise<unknown>} */
export const restartStream = (name) => request("POST", `${streamPath(name)}/restart`);

/** @type {(stream: StreamDetail) => Promise<unknown>} */
export const revertStream = ({ name, etag }) =>
  request("POST", `${streamPath(name)}/revert`, replacing(etag));

/** @type {(name: string) => Promise<string>} */
export const streamToml = (name) => request("GET", `${streamPath(name)}/config.toml`).then(text);

/** @type {(name: string, query: string, signal: AbortSignal) => Promise<Response>} */
export const snapshot = (name, query, signal) =>
  request("GET", `${streamPath(name)}/snapshot.jpg?${query}`, { signal });

/** @type {(name: string, signal: AbortSignal) => Promise<Response>} */
export const video = (name, signal) => request("GET", `${streamPath(name)}/live.mp4`, { signal });

/** @type {(name: string, signal: AbortSignal) => Promise<Record<string, any>>} */
export const results = (name, signal) => request("GET", `${streamPath(name)}/results`, { signal }).then(json);

/** @type {(name: string, limit: number) => Promise<StoredEvent[]>} */
export const storedEvents = (name, limit) =>
  request("GET", `stored-events?stream=${encodeURIComponent(name)}&limit=${limit}`).then(json);

/** @type {(stream: StreamDetail, filters: string[]) => Promise<StreamDetail>} */
export const setChain = ({ name, etag }, filters) =>
  request("PUT", `${streamPath(name)}/filters`, sending(filters, etag)).then(taggedStream);

/** @type {(stream: StreamDetail, index: number, values: Record<string, string>) => Promise<StreamDetail>} */
export const setValues = ({ name, etag }, index, values) =>
  request("PATCH", `${streamPath(name)}/filters/${index}`, sending(values, etag)).then(taggedStream);

/** @type {() => Promise<Filter[]>} */
export const filters = () => request("GET", "filters").then(json);

/** @type {(name: string) => Promise<string>} */
export const filterSource = (name) => request("GET", `filters/${encodeURIComponent(name)}/source`).then(text);

/** @type {() => Promise<Kernel[]>} */
export const kernels = () => request("GET", "kernels").then(json);

/**
 * Its text and tag are empty if there is no such kernel.
 * @type {(name: string) => Promise<KernelText>}
 */
export async function kernelText(name) {
  try {
    const response = await request("GET", kernelPath(name));
    return { source: await text(response), etag: etagOf(response) };
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return { source: "", etag: "" };
    throw error;
  }
}

/** @type {(name: string, source: string, etag: string) => Promise<SavedKernel>} */
export async function saveKernel(name, source, etag) {
  const response = await request("PUT", kernelPath(name), { body: source, ...replacing(etag) });
  return { warnings: (await json(response)).warnings, etag: etagOf(response) };
}

/** @type {(name: string, etag: string) => Promise<unknown>} */
export const removeKernel = (name, etag) => request("DELETE", kernelPath(name), replacing(etag));
