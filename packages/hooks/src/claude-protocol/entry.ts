import type { JsonObject } from "../wiring.ts";

/** One entry of an event's list in the settings file. */
export function hookGroup(command: string, timeoutSeconds: number): JsonObject {
  return { hooks: [{ type: "command", command, timeout: timeoutSeconds }] };
}
