// The daemon's HTTP API. Addresses are relative, so the console also works under a proxy's path.

/** @import {Filter, Kernel, Problem, Status, StreamDetail} from "./types.js" */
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
 * @param {string} method
 * @param {string} path
 * @param {{body?: string, headers?: Record<string, string>, signal?: AbortSignal}} options
 */
async function request(method, path, options = {}) {
  if (!/^[ -~]+$/.test(token())) throw new ApiError(401, "This cannot be a token.");
  const headers = { ...options.headers, Authorization: `Bearer ${token()}` };
  const response = await fetch(`api/${path}`, { ...options, method, headers }).catch(() => {
    throw new ApiError(0, "The daemon does not answer.");
  });
  if (response.ok) return response;
  const failure = await response.json().catch(() => ({ error: `HTTP status ${response.status}` }));
  throw new ApiError(response.status, failure.error, failure.problems);
}

/** @type {(response: Response) => Promise<any>} */
const json = (response) => response.json();
/** @type {(response: Response) => Promise<string>} */
const text = (response) => response.text();
/** @type {(value: unknown) => {body: string}} */
const sending = (value) => ({ body: JSON.stringify(value) });
/** @type {(name: string) => string} */
const streamPath = (name) => `streams/${encodeURIComponent(name)}`;
/** @type {(name: string) => string} */
const kernelPath = (name) => `kernels/${encodeURIComponent(name)}`;

/** @type {() => Promise<Status>} */
export const status = () => request("GET", "status", { signal: AbortSignal.timeout(8000) }).then(json);

/** @type {() => Promise<Status>} */
export const reload = () => request("POST", "reload").then(json);

/** @type {(name: string) => Promise<StreamDetail>} */
export const stream = (name) => request("GET", streamPath(name)).then(json);

/** @type {(name: string, settings: object) => Promise<StreamDetail>} */
export const addStream = (name, settings) =>
  request("PUT", streamPath(name), { ...sending(settings), headers: { "If-None-Match": "*" } }).then(json);

/** @type {(name: string) => Promise<unknown>} */
export const removeStream = (name) => request("DELETE", streamPath(name));

/** @type {(name: string) => Promise<StreamDetail>} */
export const restartStream = (name) => request("POST", `${streamPath(name)}/restart`).then(json);

/** @type {(name: string) => Promise<StreamDetail>} */
export const revertStream = (name) => request("POST", `${streamPath(name)}/revert`).then(json);

/** @type {(name: string) => Promise<string>} */
export const streamToml = (name) => request("GET", `${streamPath(name)}/config.toml`).then(text);

/** @type {(name: string, query: string, signal: AbortSignal) => Promise<Response>} */
export const snapshot = (name, query, signal) =>
  request("GET", `${streamPath(name)}/snapshot.jpg?${query}`, { signal });

/** @type {(name: string, filters: string[]) => Promise<StreamDetail>} */
export const setChain = (name, filters) =>
  request("PUT", `${streamPath(name)}/filters`, sending(filters)).then(json);

/** @type {(name: string, index: number, values: Record<string, string>) => Promise<StreamDetail>} */
export const setValues = (name, index, values) =>
  request("PATCH", `${streamPath(name)}/filters/${index}`, sending(values)).then(json);

/** @type {() => Promise<Filter[]>} */
export const filters = () => request("GET", "filters").then(json);

/** @type {(name: string) => Promise<string>} */
export const filterSource = (name) => request("GET", `filters/${encodeURIComponent(name)}/source`).then(text);

/** @type {() => Promise<Kernel[]>} */
export const kernels = () => request("GET", "kernels").then(json);

/** @type {(name: string) => Promise<string>} */
export const kernelSource = (name) => request("GET", kernelPath(name)).then(text);

/** @type {(name: string, source: string) => Promise<Kernel>} */
export const saveKernel = (name, source) => request("PUT", kernelPath(name), { body: source }).then(json);

/** @type {(name: string) => Promise<unknown>} */
export const removeKernel = (name) => request("DELETE", kernelPath(name));
