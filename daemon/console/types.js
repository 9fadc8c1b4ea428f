// The API's answers, as far as the console reads them. openapi.json describes them in full.

/**
 * @typedef {object} Parameter
 * @property {string} name
 * @property {"number" | "integer" | "boolean" | "choice" | "colour" | "list" | "text" | "file"} kind
 * @property {string} type As the filter declares it.
 * @property {number} length Components of a vector.
 * @property {string} help
 * @property {string} [default]
 * @property {[number, number]} [range]
 * @property {string[]} [choices]
 */

/**
 * @typedef {object} Filter
 * @property {string} name
 * @property {string} description
 * @property {string} example
 * @property {boolean} hides_areas
 * @property {Parameter[]} parameters
 * @property {{name: string, type: string}[]} results
 */

/**
 * @typedef {Filter & {built_in: boolean, values: Record<string, string>, filters?: string[]}} ChainFilter
 * @typedef {{streams: Record<string, number[]>, folders: string[]}} KernelUsers
 * @typedef {Partial<Filter> & KernelUsers & {name: string, filter: string, error: string}} Kernel
 * @typedef {{source: string, etag: string}} KernelText
 * @typedef {{etag: string, warnings: string[]}} SavedKernel
 * @typedef {{line: number, column: number, message: string}} Problem
 */

/**
 * @typedef {object} Stream
 * @property {string} name
 * @property {"connecting" | "live" | "down" | "finished" | "failed" | "disabled"} state
 * @property {string} error
 * @property {string} input
 * @property {string[]} reads
 * @property {boolean} changed
 * @property {boolean} configured
 * @property {number} width
 * @property {number} height
 * @property {number} fps
 * @property {number} delay_ms
 * @property {number} frames_dropped
 * @property {number} reconnects
 * @property {number} readers
 * @property {string[]} filters
 * @property {number[]} masks The places in `filters` of those that hide areas, or may.
 * @property {{kind: string, target: string, working: boolean, error: string, readers: number}[]} outputs
 * @property {{name: string, ms: number}[]} passes
 */

/**
 * @typedef {Stream & {chain: ChainFilter[], settings?: {username?: string}, etag: string}} StreamDetail
 * @typedef {{name: string, current: string, waiting: number, done: number, failed: number, error: string}} Folder
 */

/**
 * @typedef {object} StoredEvent
 * @property {number} id
 * @property {string} result
 * @property {string} start
 * @property {string | null} end
 * @property {string | null} picture
 * @property {{url: string}[]} clips
 */

/**
 * @typedef {object} Status
 * @property {string} version
 * @property {string} device
 * @property {boolean} healthy
 * @property {"view" | "control"} access
 * @property {string} config_error
 * @property {Stream[]} streams
 * @property {Folder[]} folders
 */

/**
 * What a page is opened with.
 * @typedef {object} Visit
 * @property {string} name The stream or kernel in the address.
 * @property {URLSearchParams} query
 * @property {boolean} control Whether the token may change things.
 * @property {AbortSignal} signal Ends when the page is left.
 * @property {() => Promise<void>} refresh Fetches the status now.
 */

/** @typedef {{title: string, element: HTMLElement, update?: (status: Status) => void}} Page */

export {};
