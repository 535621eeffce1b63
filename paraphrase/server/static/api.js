// Asking the server.

/** A request that failed. `status` is 0 if no answer came; `sheets` or `columns` are there to choose from. */
export class Refusal extends Error {
  constructor(status, { detail = "", sheets, columns } = {}) {
    super(detail);
    Object.assign(this, { status, sheets, columns });
  }
}

function lost(error) {
  throw error.name === "AbortError" ? error : new Refusal(0);
}

async function post(path, body, signal) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { ...request, signal }).catch(lost);
  if (response.ok) return response;
  throw new Refusal(response.status, await response.json().catch(() => ({})));
}

export const getJson = async (...request) => (await post(...request)).json().catch(lost);
export const getFile = async (...request) => (await post(...request)).blob().catch(lost);

/** An answer in JSON Lines, as lists of the lines that have arrived. */
export async function* getLines(...request) {
  const reader = (await post(...request)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk; !(chunk = await reader.read().catch(lost)).done; ) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    yield lines.map((line) => JSON.parse(line));
  }
}
