// Sends scans to a project, a file a request, so that neither side ever holds more than a few in memory.

import { within } from "../common/address.js";
import { get, query, server } from "../common/api.js";
import { say } from "../common/language.js";

const AT_ONCE = 3;
const running = new Set(); // {project, done, total, aborter}

/** {done, total} of the files on their way to `project`, or null. */
export function uploadProgress(project) {
  const own = [...running].filter((each) => each.project === project);
  const sum = (key) => own.reduce((total, each) => total + each[key], 0);
  return own.length ? { done: sum("done"), total: sum("total") } : null;
}

export function cancelUploads(project) {
  for (const each of running) if (each.project === project) each.aborter.abort();
}

export async function sendScan(path, file, signal) {
  if (file.size > server.max_scan_bytes)
    throw Object.assign(new Error(say("tooLarge", file.path, server.max_scan_bytes >> 20)), { status: 413 });
  // A file that cannot be opened would otherwise look like a server that is down.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => Promise.reject(Object.assign(new Error(say("unreadable", file.path)), { status: 422 })));
  return get(`${path}?${query({ name: file.path })}`, { method: "PUT", body: file, signal });
}

/** Gives {added, known, refusals, unsent}. One file's refusal does not stop the others. */
export async function uploadScans(project, files, onProgress) {
  const upload = { project, done: 0, total: files.length, aborter: new AbortController() };
  const result = { added: 0, known: 0, refusals: [] };
  const waiting = files.values();
  async function sendInTurn() {
    for (const file of waiting) {
      try {
        const { is_new } = await sendScan(within("scans", project), file, upload.aborter.signal);
        result[is_new ? "added" : "known"]++;
      } catch (error) {
        if (upload.aborter.signal.aborted) return;
        result.refusals.push(error.message);
        if (![413, 422].includes(error.status)) return upload.aborter.abort();
      }
      upload.done++;
      onProgress();
    }
  }
  running.add(upload);
  onProgress();
  await Promise.all(Array.from({ length: AT_ONCE }, sendInTurn));
  running.delete(upload);
  return { ...result, unsent: upload.total - upload.done };
}

addEventListener("beforeunload", (event) => running.size && event.preventDefault());
