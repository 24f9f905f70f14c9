// Talks to `prgate ui`. A reply is a stream of lines, each a JSON array of an event's kind and value.

// The server sends an event every second while it works, so this much silence means that it is stuck.
const SILENCE_MS = 15_000;
const NO_ANSWER = "prgate ui does not answer. Check that it still runs in its terminal, then try again.";

/** A failure that is worth another try, such as a server that went away. */
export class TransientError extends Error {}

/**
 * Posts `fields`, passes each event to `onEvent`, and returns the value of the event called `wanted`.
 * Throws the server's own error as an Error.
 */
export async function request(path, fields, wanted, onEvent = () => {}, signal = undefined) {
  const seen = new Map();
  for await (const [kind, value] of events(path, fields, signal)) {
    signal?.throwIfAborted();
    seen.set(kind, value);
    onEvent(kind, value);
  }
  if (seen.has("error")) throw new (seen.has("transient") ? TransientError : Error)(seen.get("error"));
  if (!seen.has(wanted)) throw new TransientError(NO_ANSWER);
  return seen.get(wanted);
}

async function* events(path, fields, signal) {
  const connection = new AbortController();
  const abort = () => connection.abort();
  signal?.addEventListener("abort", abort);
  let timer = setTimeout(abort, SILENCE_MS);
  try {
    const response = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(fields),
      signal: connection.signal,
    });
    if (!response.ok) {
      yield ["error", `prgate ui refused the request: ${await response.text()}.`];
      return;
    }
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let buffer = "";
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      clearTimeout(timer);
      timer = setTimeout(abort, SILENCE_MS);
      const lines = (buffer + part.value).split("\n");
      buffer = lines.pop();
      for (const line of lines) yield JSON.parse(line);
    }
  } catch (cause) {
    throw new TransientError(NO_ANSWER, { cause });
  } finally {
    clearTimeout(timer);
  }
}
