// Keeps what is open in Try across a reload. Files are too large for the tab's own storage, so they go into the
// browser's database, from which they are removed when they are closed, or when a new tab opens the page.

const isNewTab = !sessionStorage.getItem("hasStarted");
sessionStorage.setItem("hasStarted", "yes");

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const opening = indexedDB.open("bukva");
opening.onupgradeneeded = () => opening.result.createObjectStore("try");
const database = done(opening);

/** A private window or a full disk may refuse, and then a reload just starts afresh. */
const withStore = (use) =>
  database
    .then((opened) => done(use(opened.transaction("try", "readwrite").objectStore("try"))))
    .catch(() => undefined);

if (isNewTab) withStore((store) => store.clear());

export const keep = (name, value) => withStore((store) => store.put(value, name));
export const kept = (name) => withStore((store) => store.get(name));
