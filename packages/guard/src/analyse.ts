import type { Analysis, Effect, Host } from "./analysis.ts";
import { Halt, MAX_COMMAND_BYTES } from "./limits.ts";
import { type Allowed, reachesOnly, rewrite, type Source } from "./narrow.ts";
import { Input } from "./shell/input.ts";
import { runText } from "./shell/run.ts";
import { Scope } from "./shell/scope.ts";
import { Simulation } from "./simulation.ts";
import { UNKNOWN } from "./unknown.ts";

/** What a shell command would do. No part of it is run. */
export function analyse(command: string, host: Host): Analysis {
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) return pastLimit("length");
  // Most commands only read, and a pass that looks at nothing is enough to prove it.
  let pass = follow(command, new Simulation(host, true));
  if (pass.halted === "writes") pass = follow(command, new Simulation(host, false));
  const { simulation, source, halted } = pass;
  if (halted === "depth") return pastLimit("depth");
  return {
    writes: halted ? "unknown" : simulation.writes,
    effects: distinct(simulation.effects),
    stashUses: simulation.stashUses,
    invokesCli: simulation.invokesCli,
    movesHead: simulation.movesHead,
    narrow: (allowed) => (halted ? undefined : narrow(source, host, allowed)),
  };
}

interface Pass {
  simulation: Simulation;
  source: Source;
  halted?: Halt["reason"];
}

function follow(command: string, simulation: Simulation): Pass {
  const source: Source = { text: command, parts: new Map() };
  const scope = new Scope(simulation.host.cwd, simulation.host.env);
  const halted = haltOf(() => runText({ simulation, scope, source, stdin: new Input(() => UNKNOWN), depth: 0 }));
  return { simulation, source, halted };
}

function narrow(source: Source, host: Host, allowed: Allowed): string | undefined {
  let narrowed: string | undefined;
  haltOf(() => {
    const text = rewrite(source, allowed);
    if (text === undefined) return;
    const { simulation, halted } = follow(text, new Simulation(host, false));
    if (!halted && reachesOnly(simulation.effects, allowed)) narrowed = text;
  });
  return narrowed;
}

function haltOf(work: () => void): Halt["reason"] | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    if (error instanceof Halt) return error.reason;
    // The stack ran out on nesting that is not counted in levels, such as a sum of 100,000 terms.
    if (error instanceof RangeError) return "depth";
    throw error;
  }
}

function distinct(effects: Effect[]): Effect[] {
  return [...new Map(effects.map((e) => [`${e.kind} ${e.tree} ${e.sweep} ${e.path}`, e])).values()];
}

function pastLimit(limit: "length" | "depth"): Analysis {
  return {
    writes: "unknown",
    effects: [],
    stashUses: [],
    invokesCli: false,
    movesHead: false,
    pastLimit: limit,
    narrow: () => undefined,
  };
}
