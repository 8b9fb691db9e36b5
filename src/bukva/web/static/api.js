// Requests to the server. A failure is an Error in the user's language, with `status` and `canForce`.

import { say, sayCause } from "./language.js";

export async function request(path, options) {
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error(say("offline"));
  });
  if (response.ok) return response;
  const { detail = response.statusText, can_force } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(sayCause(detail)), { status: response.status, canForce: can_force });
}

export const get = async (path, options) => (await request(path, options)).json();

export const send = (method, path, body) =>
  get(path, { method, headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

export function upload(path, fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) body.append(name, value);
  return get(path, { method: "POST", body });
}
