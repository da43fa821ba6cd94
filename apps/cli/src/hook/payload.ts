import { readSync } from "node:fs";
import type { Signal } from "@abreast/coord";
import { guard } from "@abreast/engine";
import type { Delivery } from "@abreast/hooks";
import { BOUNCE_OPENING, BOX_TITLE } from "@abreast/render";

const USUAL_BYTES = 256 * 1024;
const MOST_BYTES = 64 * 1024 * 1024;

/** How long to go on reading a payload that is too large, so that its writer does not meet a broken pipe. */
const DRAIN_MS = 1000;

/** The hook's payload. Its errors never quote it, since they are stored. */
export function readPayload(): unknown {
  let buffer = Buffer.allocUnsafe(USUAL_BYTES);
  let size = 0;
  for (let read = 1; read > 0 && size <= MOST_BYTES; size += read) {
    if (size === buffer.length) buffer = grown(buffer);
    read = readSync(0, buffer, size, buffer.length - size, null);
  }
  if (size > MOST_BYTES) {
    const until = Date.now() + DRAIN_MS;
    while (Date.now() < until && readSync(0, buffer) > 0);
    throw new Error("the payload is over the limit of 64 MiB, so the call was neither recorded nor guarded");
  }

  // Trimming also takes off byte order marks, of which Cursor on Windows can send several.
  const text = buffer.toString("utf8", 0, size).trimStart();
  if (text === "") throw new Error("the payload is empty");
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error("the payload is not valid JSON", { cause });
  }
}

/** Only the pages that are filled cost memory, but merely asking for so many sets the garbage collector going. */
function grown(buffer: Buffer): Buffer<ArrayBuffer> {
  const larger = Buffer.allocUnsafe(MOST_BYTES + 1);
  buffer.copy(larger);
  return larger;
}

/** The signal, with all that may be kept of the payload's text: a hash, some paths, a yes or no. */
export function strip({ signal, bodies }: Delivery): Signal {
  switch (signal.kind) {
    case "prompt":
      return { ...signal, followUp: bodies.prompt?.includes(BOUNCE_OPENING) };
    case "stop":
      return { ...signal, box: bodies.reply?.includes(BOX_TITLE) };
    case "tool_request":
    case "tool_result": {
      const commandHash = bodies.command === undefined ? undefined : Bun.hash(bodies.command).toString(36);
      return { ...signal, call: { ...signal.call, commandHash, ...(bodies.patch && pathsIn(bodies.patch)) } };
    }
    default:
      return signal;
  }
}

function pathsIn(patch: string): { paths: string[]; deletes: string[] } {
  const files = guard().readCodexPatch(patch);
  return { paths: files.map(({ path }) => path), deletes: files.flatMap(({ path, removed }) => (removed ? path : [])) };
}
