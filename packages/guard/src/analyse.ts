import type { Analysis, Host } from "./analysis.ts";
import { mergeEffects } from "./effects.ts";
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
    effects: mergeEffects(simulation.effects),
    reads: [...new Set(pass.shown)].filter((path) => path !== "-"),
    checks: !halted && simulation.checks && simulation.writes === "none",
    formatsOnly: !halted && simulation.formatsOnly,
    gitVerbs: [...simulation.gitVerbs],
    stashUses: simulation.stashUses,
    hazards: simulation.hazards.all,
    detaches: simulation.hazards.detaches,
    invokesCli: simulation.invokesCli,
    movesHead: simulation.movesHead,
    narrow: (allowed) => (halted ? undefined : narrow(source, host, allowed)),
  };
}

interface Pass {
  simulation: Simulation;
  source: Source;
  shown: readonly string[];
  halted?: Halt["reason"];
}

function follow(command: string, simulation: Simulation): Pass {
  const source: Source = { text: command, parts: new Map() };
  const scope = new Scope(simulation.host.cwd, simulation.host.env);
  let shown: readonly string[] = [];
  const halted = haltOf(() => {
    shown = runText({ simulation, scope, source, stdin: new Input(() => UNKNOWN), depth: 0 }).shows ?? [];
  });
  return { simulation, source, shown, halted };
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

function pastLimit(limit: "length" | "depth"): Analysis {
  return {
    writes: "unknown",
    effects: [],
    stashUses: [],
    hazards: [],
    detaches: false,
    reads: [],
    checks: false,
    formatsOnly: false,
    gitVerbs: [],
    invokesCli: false,
    movesHead: false,
    pastLimit: limit,
    narrow: () => undefined,
  };
}
