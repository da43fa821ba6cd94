import type { Analysis, Effect, Host } from "./analysis.ts";
import { Halt, MAX_COMMAND_BYTES } from "./limits.ts";
import { type Allowed, reachesOnly, rewrite, type Source } from "./narrow.ts";
import { Input } from "./shell/input.ts";
import { runText } from "./shell/run.ts";
import { Scope } from "./shell/scope.ts";
import { UNKNOWN } from "./unknown.ts";
import { World } from "./world.ts";

/** What a shell command would do. No part of it is run. */
export function analyse(command: string, host: Host): Analysis {
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) return pastLimit("length");
  // Most commands only read, and a pass that looks at nothing is enough to prove it.
  let pass = follow(command, new World(host, true));
  if (pass.halted === "writes") pass = follow(command, new World(host, false));
  const { world, source, halted } = pass;
  if (halted === "depth") return pastLimit("depth");
  return {
    writes: halted ? "unknown" : world.writes,
    effects: distinct(world.effects),
    stashUses: world.stashUses,
    invokesCli: world.invokesCli,
    movesHead: world.movesHead,
    narrow: (allowed) => (halted ? undefined : narrow(source, host, allowed)),
  };
}

interface Pass {
  world: World;
  source: Source;
  halted?: Halt["reason"];
}

function follow(command: string, world: World): Pass {
  const source: Source = { text: command, parts: new Map() };
  const scope = new Scope(world.host.cwd, world.host.env);
  const halted = haltOf(() => runText({ world, scope, source, stdin: new Input(() => UNKNOWN), depth: 0 }));
  return { world, source, halted };
}

function narrow(source: Source, host: Host, allowed: Allowed): string | undefined {
  let narrowed: string | undefined;
  haltOf(() => {
    const text = rewrite(source, allowed);
    if (text === undefined) return;
    const { world, halted } = follow(text, new World(host, false));
    if (!halted && reachesOnly(world.effects, allowed)) narrowed = text;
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
