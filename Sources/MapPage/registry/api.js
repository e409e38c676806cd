// Requests to the registry. Addresses are relative to the page, and the key goes in a header.

import { pause } from "../common/tasks.js";

const patienceSeconds = 60;
let key = "";

/** A request that failed; the status is 0 when no answer came. */
export class RequestError extends Error {
  /**
   * @param {number} status
   * @param {string} reason
   */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

/**
 * @param {unknown} error
 * @param {number} status
 */
export function hasStatus(error, status) {
  return error instanceof RequestError && error.status === status;
}

/** @param {string} secret */
export function useKey(secret) {
  key = secret;
}

/**
 * A header holds only ASCII, and Basic carries any text.
 * @param {string} secret
 */
export function authorization(secret) {
  if (/^[ -~]*$/.test(secret)) return `Bearer ${secret}`;
  return `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`:${secret}`)))}`;
}

/**
 * Leaves out a password in the page's own address, which `fetch` would refuse.
 * @param {string} path
 */
export function addressOf(path) {
  return new URL(path, location.origin + location.pathname);
}

/**
 * @typedef {object} Options
 * @property {string} [method]
 * @property {Query} [query] Empty values are left out.
 * @property {Record<string, string>} [headers]
 * @property {BodyInit} [body]
 * @property {AbortSignal} [signal]
 * @property {number} [seconds] How long the whole exchange may take.
 */

/**
 * @param {string} path
 * @param {Options} options
 */
export async function request(path, { query = {}, headers, signal, seconds, ...rest } = {}) {
  const url = addressOf(path);
  for (const [name, value] of Object.entries(query)) {
    // An empty property asks for the beacons that lack it.
    if (value === undefined || (value === "" && !name.startsWith("property."))) continue;
    for (const each of [value].flat()) url.searchParams.append(name, String(each));
  }
  const { response, body } = await exchange(url, seconds ?? patienceSeconds, signal, {
    ...rest,
    headers: { ...(key ? { Authorization: authorization(key) } : {}), ...headers },
  });
  if (!response.ok) throw new RequestError(response.status, await cause(response.status, body));
  const tag = response.headers.get("ETag") ?? "";
  return { tag, body, json: async () => parseExactly(await body.text()) };
}

/**
 * Keeps every digit of a property such as a serial number, in the browsers that can.
 * @param {string} text
 */
export function parseExactly(text) {
  const { rawJSON } = /** @type {{ rawJSON?: (source: string) => unknown }} */ (JSON);
  if (!rawJSON || !/(^|[:,[\s])-?\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, { source = "" } = {}) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? rawJSON(source) : value,
  );
}

/**
 * Resolves to nothing if what is there still has this ETag, or has just been deleted, as the next
 * read of its beacon or venue will say.
 * @param {string} path
 * @param {string} tag
 * @param {Options} options
 */
export function readIfChanged(path, tag, options) {
  return request(path, { ...options, headers: tag ? { "If-None-Match": tag } : {} }).catch(
    (error) => (hasStatus(error, 304) || hasStatus(error, 404) ? undefined : Promise.reject(error)),
  );
}

/**
 * @param {URL} url
 * @param {number} seconds
 * @param {AbortSignal | undefined} signal
 * @param {RequestInit} settings
 */
async function exchange(url, seconds, signal, settings) {
  const limit = new AbortController();
  const abort = () => limit.abort();
  const deadline = setTimeout(abort, 1000 * seconds);
  signal?.addEventListener("abort", abort);
  if (signal?.aborted) abort();
  try {
    for (;;) {
      const response = await fetch(url, { ...settings, cache: "no-store", signal: limit.signal });
      const body = await response.blob();
      // A view asks several things at once, which a key's rate limit may spread out.
      const wait = response.status === 429 ? Number(response.headers.get("Retry-After")) : 0;
      if (!(wait > 0 && wait <= 5)) return { response, body };
      await pause(1000 * wait, limit.signal);
    }
  } catch {
    throw new RequestError(0, "The server cannot be reached.");
  } finally {
    clearTimeout(deadline);
    signal?.removeEventListener("abort", abort);
  }
}

/**
 * @param {number} status
 * @param {Blob} body
 */
async function cause(status, body) {
  // A proxy's own error page is no JSON.
  const refusal = await body.text().then(JSON.parse).catch(() => null);
  return String(refusal?.reason ?? `The server answered with status ${status}.`);
}

/**
 * @template {keyof Replies} Path
 * @param {Path} path
 * @param {Query} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<Replies[Path]>}
 */
export async function get(path, query, signal) {
  return (await request(path, { query, signal })).json();
}

/** @param {string} name What is to be one part of a path. */
export function segment(name) {
  // A browser resolves these, however they are escaped, and would ask for something else.
  if (/^\.\.?$/.test(name)) throw new Error(`A browser cannot use the name “${name}”.`);
  return encodeURIComponent(name);
}

/** @param {string} id */
export function beaconPath(id) {
  return `v1/beacons/${encodeURIComponent(id)}`;
}

/**
 * Reads or writes one beacon.
 * @param {string} id
 * @param {Options} [options]
 * @returns {Promise<Versioned>}
 */
export async function beacon(id, options) {
  const reply = await request(beaconPath(id), options);
  return { row: await reply.json(), tag: reply.tag };
}

/**
 * Writes a beacon unless someone else has since `tag`. Without a tag, the beacon must be new.
 * @param {string} id
 * @param {string | undefined} tag
 * @param {object} edit
 */
export function write(id, tag, edit) {
  return beacon(id, {
    method: tag ? "PATCH" : "PUT",
    headers: {
      "Content-Type": "application/json",
      ...(tag ? { "If-Match": tag } : { "If-None-Match": "*" }),
    },
    body: JSON.stringify(edit),
  });
}
