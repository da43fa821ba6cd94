import { type Capabilities, decide, type HookContext, planSchema, type Signal, signalSchema } from "@abreast/coord";
import { factsSchema } from "@abreast/events-v3";
import { adapters } from "@abreast/hooks";
import * as v from "valibot";
import type { Access } from "../access/access.ts";
import type { Workspace } from "../workspace.ts";
import { begin } from "./begin.ts";

/** A hook's signal, as it waits in intake. */
export interface LeftSignal extends Pick<HookContext, "facts" | "plan" | "wasRefused"> {
  signal: Signal;
  at: number;
}

/** Records the signals of hooks that ran out of time, and gives their number. */
export function recordSignals({ store, settings }: Workspace, access: Access, deadline: number): number {
  return store.spool().record(
    (payload) => {
      const schema = v.object({
        signal: signalSchema(),
        facts: factsSchema(),
        plan: planSchema(),
        at: v.number(),
        wasRefused: v.boolean(),
      });
      const { signal, at, ...known } = v.parse(schema, payload);
      const hook = { ...known, capabilities: capabilitiesOf(signal.client), late: true };
      return (draft) => void decide(begin({ settings }, access, draft, at), signal, hook);
    },
    { deadline },
  );
}

function capabilitiesOf(client: string): Capabilities {
  const adapter = adapters.find(({ name }) => name === client);
  if (!adapter) throw new Error(`no adapter for the client ${client}`);
  return adapter.capabilities;
}
