import type { Analysis, Host } from "./analysis.ts";

export function analyse(_command: string, _host: Host): Analysis {
  return { writes: "unknown", effects: [], stashUses: [], invokesCli: false, narrow: () => undefined };
}
