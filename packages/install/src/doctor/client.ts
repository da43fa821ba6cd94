import { resolve } from "node:path";
import type { Adapter } from "@abreast/hooks";
import { sharedCommand } from "../command.ts";
import { wiredHooks } from "../entries.ts";
import { objectionsTo } from "../objections.ts";
import { isCurrentPlugin } from "../plugin-file.ts";
import { holdsCommand, readRecord, settingsRoot } from "../record.ts";
import { openSettings } from "../settings-file.ts";
import { filesToWire, folderToMake, type Site, shown } from "../site.ts";
import { switchedOffProblem, wasSwitchedOff } from "../switched-off.ts";
import { type Complaint, problemOf } from "./checks.ts";
import { probe } from "./probe.ts";

export interface ClientHealth {
  /** Whether anyone set out to wire it here. One that nobody did is no finding. */
  expected: boolean;
  wired: boolean;
  working: boolean;
  problems: Complaint[];
  notes: string[];
}

interface FileHealth {
  commands: string[];
  gaps: Complaint[];
  objections: Complaint[];
}

export function checkClient(site: Site, adapter: Adapter, heardAt: number | undefined): ClientHealth {
  const files = filesToWire(site, adapter);
  const expected =
    readRecord(site.checkout).clients.some(({ name }) => name === adapter.name) || files.some(holdsCommand);
  if (!expected) return { expected, wired: false, working: false, problems: [], notes: [] };

  const checked = files.map((file) => checkFile(site, adapter, file));
  const gaps = checked.flatMap(({ gaps }) => gaps);
  const folder = folderToMake(site, adapter);
  if (folder) gaps.push({ problem: `This worktree has no ${shown(site, folder)} folder.`, remedy: rewire(adapter) });

  const { problems: switchedOff, notes } = checkSwitches(site, adapter);
  const commands = new Set(checked.flatMap(({ commands }) => commands));
  const faults = [
    ...checked.flatMap(({ objections }) => objections),
    // Its events can have different lines around one binary, which would give one fault several times.
    ...[...commands].flatMap((command) => probed(adapter, command)).slice(0, 1),
    ...switchedOff,
    ...(wasSwitchedOff(site.checkout, adapter, heardAt) ? [switchedOffProblem(adapter)] : []),
  ];
  const working = commands.size > 0 && faults.length === 0;
  return { expected, wired: gaps.length === 0, working, problems: [...gaps, ...faults], notes };
}

function checkFile(site: Site, adapter: Adapter, file: string): FileHealth {
  const { wiring } = adapter;
  const name = shown(site, file);
  if ("plugin" in wiring) {
    const command = sharedCommand(adapter);
    if (isCurrentPlugin(file, wiring, command)) return { commands: [command], gaps: [], objections: [] };
    const problem = holdsCommand(file)
      ? `${name} is not the plugin that this release writes.`
      : `${name} holds no wiring.`;
    return { commands: [], gaps: [{ problem, remedy: rewire(adapter) }], objections: [] };
  }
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
    const problem = hooks.length === 0 ? `${name} holds no wiring.` : `${name} lacks ${lacking.join(", ")}.`;
    const gaps = lacking.length > 0 ? [{ problem, remedy: rewire(adapter) }] : [];
    return { commands: hooks.map(({ command }) => command), gaps, objections: objectionsTo(site, adapter, file) };
  } catch (error) {
    return { commands: [], gaps: [problemOf(error, rewire(adapter))], objections: [] };
  }
}

function probed(adapter: Adapter, command: string): Complaint[] {
  try {
    const fault = probe(adapter, command);
    return fault ? [{ problem: `The wired command does not guard: ${fault}.`, remedy: rewire(adapter) }] : [];
  } catch (error) {
    return [problemOf(error, "Set TMPDIR to a directory that you can write.")];
  }
}

function checkSwitches(site: Site, adapter: Adapter): Pick<ClientHealth, "problems" | "notes"> {
  const { wiring } = adapter;
  if ("plugin" in wiring || !wiring.switches) return { problems: [], notes: [] };
  const { switches, file: wiredFile } = wiring;
  const problems: Complaint[] = [];
  const layers = switches.files(process.env).flatMap((file) => {
    const root = file === wiredFile ? settingsRoot(site.local, adapter) : site.local.worktree.root;
    try {
      return openSettings(resolve(root, file));
    } catch (error) {
      // The wired file has been reported already.
      if (file !== wiredFile) problems.push(problemOf(error, "Correct that file."));
      return [];
    }
  });
  const strongestAt = (path: string[]) => layers.find((layer) => layer.valueAt(path) !== undefined);
  for (const { path, value } of switches.off) {
    const strongest = strongestAt(path);
    if (!strongest || ![strongest.valueAt(path)].flat().includes(value)) continue;
    const problem = `${path.join(".")} in ${shown(site, strongest.file)} switches the hooks off.`;
    problems.push({ problem, remedy: "Remove that setting." });
  }
  const unheeded = (switches.advised ?? []).filter(({ path, value }) => strongestAt(path)?.valueAt(path) !== value);
  return { problems, notes: unheeded.map(({ note }) => note) };
}

function rewire({ name }: Adapter): string {
  return `Run agents init ${name}.`;
}
