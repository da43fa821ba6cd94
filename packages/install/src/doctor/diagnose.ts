import { existsSync } from "node:fs";
import type { Settings } from "@abreast/coord";
import { type Adapter, adapters } from "@abreast/hooks";
import { type HookState, hookState } from "../binary.ts";
import { hookBinary } from "../command.ts";
import { findCli, HOW_TO_INSTALL, runsInLoginShell } from "../invocation.ts";
import { cliCommand, readRecord } from "../record.ts";
import { locateSite, type Site } from "../site.ts";
import {
  type Check,
  type Complaint,
  checkEnvironment,
  checkFailures,
  checkGit,
  checkGitHook,
  checkHook,
  checkLedger,
  checkPrivateTrees,
  checkSettings,
  checkState,
  found,
  RUN_INIT,
} from "./checks.ts";
import { type ClientHealth, checkClient } from "./client.ts";

export interface ClientReport extends ClientHealth {
  adapter: Adapter;
  heardAt: number | undefined;
  guards: string;
}

export interface Diagnosis {
  hook: { path: string } & HookState;
  checks: Check[];
  clients: ClientReport[];
  privateTrees?: { trees: number; bytes: number };
  /** Worth knowing, though the guard works. */
  notes: string[];
}

/** Tries everything that the guard depends on, in the checkout around `cwd`. */
export function diagnose(cwd: string): Diagnosis {
  const site = locateSite(cwd);
  const { checkout } = site;
  const record = readRecord(checkout);
  const path = record.hookBinary ?? hookBinary();
  const hook = { path, ...hookState(path) };
  if (!existsSync(checkout.stateDir)) {
    const problem = "Abreast is not set up in this checkout.";
    return { hook, checks: [found("wiring", [{ problem, remedy: RUN_INIT }])], clients: [], notes: [] };
  }

  const { check: settingsCheck, settings } = checkSettings(checkout);
  const { check: ledgerCheck, heardFrom } = checkLedger(checkout);
  const { check: treesCheck, usage: privateTrees } = checkPrivateTrees(site);
  const clients = adapters.map((adapter) => {
    const health = checkClient(site, adapter, heardFrom[adapter.name]);
    return { ...health, adapter, heardAt: heardFrom[adapter.name], guards: guardsOf(adapter, health, settings) };
  });
  const checks = [
    checkHook(path, hook),
    checkGit(site),
    settingsCheck,
    ...checkEnvironment(),
    checkState(site),
    ledgerCheck,
    checkFailures(checkout),
    ...checkGitHook(site),
    treesCheck,
  ];
  if (!clients.some(({ expected }) => expected)) {
    checks.push(found("wiring", [{ problem: "No client is wired.", remedy: RUN_INIT }]));
  }

  const unheard = clients.filter(({ expected, heardAt }) => expected && heardAt === undefined);
  const notes = [
    ...unheard.flatMap(({ adapter }) => adapter.wiring.nextSteps),
    ...clients.flatMap(({ notes }) => notes),
    ...cliNotes(site, record.cli),
    ...clients.flatMap(({ expected, adapter }) => (expected && adapter.loginShell ? loginNotes(site, adapter) : [])),
  ];
  return { hook, checks, clients, privateTrees, notes };
}

/** Every problem, with the name of the check or the client that has it. */
export function findingsOf({ checks, clients }: Diagnosis): ({ check: string } & Complaint)[] {
  const named = [...checks, ...clients.map(({ adapter, problems }) => ({ name: adapter.name, problems }))];
  return named.flatMap(({ name, problems }) => problems.map((problem) => ({ check: name, ...problem })));
}

function guardsOf({ wiring }: Adapter, { working }: ClientHealth, settings: Settings | undefined): string {
  if (!working) return "nothing";
  if (settings?.guard === "off") return "nothing, since guard.mode is off";
  return settings?.guard === "warn" ? `with warnings only, since guard.mode is warn: ${wiring.guards}` : wiring.guards;
}

function cliNotes(site: Site, told: string): string[] {
  const works = findCli(site.local);
  if (works === told) return [];
  if (works) return [`Agents are told to run ${told}, but ${works} is the way here now. ${RUN_INIT}`];
  return [`Agents are told to run ${told}, which this shell cannot find. ${HOW_TO_INSTALL}`];
}

function loginNotes({ checkout, local }: Site, adapter: Adapter): string[] {
  const told = cliCommand(checkout, adapter);
  if (runsInLoginShell(told, local.worktree.root)) return [];
  return [`${adapter.title} is told to run ${told}, which its login shell cannot. Run agents init ${adapter.name}.`];
}
