import type { Signal } from "@abreast/coord";
import { guard } from "@abreast/engine";
import type { Delivery } from "@abreast/hooks";
import { BOUNCE_OPENING, BOX_TITLE } from "@abreast/render";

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
