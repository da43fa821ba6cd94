import { dirname, join, resolve } from "node:path";
import type { Adapter } from "@abreast/hooks";
import { isLink } from "../changes.ts";
import { wiredHooks } from "../entries.ts";
import { holdsCommand, readRecord } from "../record.ts";
import { openSettings } from "../settings-file.ts";
import { folderToMake, rootsToWire, type Site, shown } from "../site.ts";
import { type Problem, problemOf } from "./finding.ts";
import { probe } from "./probe.ts";

export interface ClientHealth {
  /** Whether anyone set out to wire it here. One that nobody did is no finding. */
  expected: boolean;
  wired: boolean;
  working: boolean;
  problems: Problem[];
}

export function examineClient(site: Site, adapter: Adapter): ClientHealth {
  const files = rootsToWire(site, adapter).map((root) => join(root, adapter.wiring.file));
  const expected =
    readRecord(site.checkout).clients.some(({ name }) => name === adapter.name) || files.some(holdsCommand);
  if (!expected) return { expected, wired: false, working: false, problems: [] };

  const examined = files.map((file) => examineFile(site, adapter, file));
  const gaps = examined.flatMap(({ problems }) => problems);
  const folder = folderToMake(site, adapter);
  if (folder) gaps.push({ problem: `This worktree has no ${shown(site, folder)} folder.`, remedy: rewire(adapter) });

  const commands = new Set(examined.flatMap(({ commands }) => commands));
  const faults = [...[...commands].flatMap((command) => probed(adapter, command)), ...switchedOff(site, adapter)];
  const working = commands.size > 0 && faults.length === 0;
  return { expected, wired: gaps.length === 0, working, problems: [...gaps, ...faults] };
}

function examineFile(site: Site, adapter: Adapter, file: string): { commands: string[]; problems: Problem[] } {
  const { title, wiring } = adapter;
  const name = shown(site, file);
  try {
    const settings = openSettings(file);
    const hooks = wiredHooks(settings, wiring);
    const lacking = [
      ...Object.keys(wiring.entries(""))
        .filter((event) => !hooks.some((hook) => hook.event === event && hook.isWhole))
        .map((event) => `the ${event} hook`),
      ...Object.keys(wiring.required)
        .filter((key) => settings.valueAt([key]) === undefined)
        .map((key) => `"${key}"`),
    ];
    const problems: Problem[] = [];
    if (lacking.length > 0) {
      const problem = hooks.length === 0 ? `${name} holds no wiring.` : `${name} lacks ${lacking.join(", ")}.`;
      problems.push({ problem, remedy: rewire(adapter) });
    }
    if (wiring.refusesLinks && [file, dirname(file)].some(isLink)) {
      const problem = `${title} will not load ${name} through a symbolic link.`;
      problems.push({ problem, remedy: "Put a copy in the link's place." });
    }
    return { commands: hooks.map(({ command }) => command), problems };
  } catch (error) {
    return { commands: [], problems: [problemOf(error, rewire(adapter))] };
  }
}

function probed(adapter: Adapter, command: string): Problem[] {
  try {
    const fault = probe(adapter, command);
    return fault ? [{ problem: `The wired command does not guard: ${fault}.`, remedy: rewire(adapter) }] : [];
  } catch (error) {
    return [problemOf(error, "Set TMPDIR to a directory that you can write.")];
  }
}

function switchedOff(site: Site, { wiring: { switches, file: wiredFile } }: Adapter): Problem[] {
  if (!switches) return [];
  const { root } = site.local.worktree;
  const problems: Problem[] = [];
  const layers = switches.files(process.env).flatMap((file) => {
    try {
      return openSettings(resolve(root, file));
    } catch (error) {
      // The wired file has been reported already.
      if (file !== wiredFile) problems.push(problemOf(error, "Correct that file."));
      return [];
    }
  });
  for (const { path, value } of switches.off) {
    const strongest = layers.find((layer) => layer.valueAt(path) !== undefined);
    if (strongest?.valueAt(path) !== value) continue;
    const problem = `${path.join(".")} in ${shown(site, strongest.file)} switches the hooks off.`;
    problems.push({ problem, remedy: "Remove that setting." });
  }
  return problems;
}

function rewire({ name }: Adapter): string {
  return `Run agents init ${name}.`;
}
