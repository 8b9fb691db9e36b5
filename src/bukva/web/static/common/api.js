// Requests to the server. A failure is an Error in the user's language, with `status` and the refusal's keys.

import { saveFile } from "./dom.js";
import { language, say } from "./language.js";

export const server = {}; // what /api/about says

function offline() {
  throw new Error(say("offline"));
}

export async function request(path, options = {}) {
  const headers = { "bukva-language": language, ...options.headers };
  const response = await fetch(`/api/${path}`, { ...options, headers }).catch(offline);
  if (response.ok) return response;
  const { detail = say("serverFault"), ...more } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail), more, { status: response.status });
}

export const get = async (path, options) => (await request(path, options)).json().catch(offline);

export const asJson = (method, body) => ({
  method,
  headers: { "content-type": "application/json" },
  body: JSON.stringify(body),
});

export const send = (method, path, body) => get(path, asJson(method, body));

/** Posts a multipart form. An array is a repeated part. */
export function upload(path, fields) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields))
    for (const value of [values].flat()) if (value) body.append(name, value);
  const files = [...body.values()].filter((value) => value instanceof File);
  if (files.reduce((bytes, file) => bytes + file.size, 0) > server.max_upload_bytes)
    return Promise.reject(new Error(say("tooLarge", files[0].name, server.max_upload_bytes >> 20)));
  return get(path, { method: "POST", body });
}

/** Unlike a link, this tells the user when it fails. */
export async function download(path, name, options) {
  saveFile(await (await request(path, options)).blob().catch(offline), name);
}

export const query = (values) =>
  new URLSearchParams(Object.entries(values).filter(([, value]) => value || value === 0));

/** Wraps a slow call so that only the newest call's result, or failure, ever arrives. */
export function newestOnly(call) {
  let turn = 0;
  return (...values) => {
    const mine = ++turn;
    return call(...values).finally(() => mine === turn || new Promise(() => {}));
  };
}
