// Values kept in this browser, and shared by its tabs.

const tabs = new BroadcastChannel("gaixie");
const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
let database;

/** All that is kept, as a Map. */
export async function load() {
  if (!database) {
    const opening = indexedDB.open("gaixie", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("work");
    database = await outcome(opening);
  }
  const store = database.transaction("work").objectStore("work");
  const [keys, values] = await Promise.all([outcome(store.getAllKeys()), outcome(store.getAll())]);
  return new Map(keys.map((key, at) => [key, values[at]]));
}

/** Keeps [key, value] entries, or with `null` forgets everything. */
export function save(entries) {
  return new Promise((resolve, reject) => {
    const transaction = database.transaction("work", "readwrite");
    const store = transaction.objectStore("work");
    if (entries) for (const [key, value] of entries) store.put(value, key);
    else store.clear();
    transaction.oncomplete = () => resolve(tabs.postMessage(entries));
    transaction.onabort = () => reject(transaction.error);
    transaction.commit();
  });
}

/** Calls back with what another tab gave to `save`. */
export function onSavedElsewhere(callback) {
  tabs.onmessage = ({ data }) => callback(data);
}
