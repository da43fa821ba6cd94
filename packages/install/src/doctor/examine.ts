import { existsSync } from "node:fs";
import type { Settings } from "@abreast/coord";
import { type Adapter, adapters } from "@abreast/hooks";
import { binaryStanding, type Standing } from "../binary.ts";
import { hookBinary } from "../command.ts";
import { findCli, HOW_TO_INSTALL } from "../invocation.ts";
import { readRecord } from "../record.ts";
import type { Site } from "../site.ts";
import {
  checkEnvironment,
  checkFailures,
  checkGitHook,
  checkHook,
  checkLedger,
  checkSettings,
  checkState,
} from "./checks.ts";
import { type ClientHealth, examineClient } from "./client.ts";
import { type Check, found, RUN_INIT } from "./finding.ts";

export interface ClientReport extends ClientHealth {
  adapter: Adapter;
  heardAt: number | undefined;
  guards: string;
}

export interface Examination {
  hook: { path: string } & Standing;
  checks: Check[];
  clients: ClientReport[];
  /** Worth knowing, though the guard works. */
  notes: string[];
}

export function examine(site: Site): Examination {
  const { checkout } = site;
  const record = readRecord(checkout);
  const path = record.hookBinary ?? hookBinary();
  const hook = { path, ...binaryStanding(path) };
  if (!existsSync(checkout.stateDir)) {
    const problem = "Abreast is not set up in this checkout.";
    return { hook, checks: [found("wiring", [{ problem, remedy: RUN_INIT }])], clients: [], notes: [] };
  }

  const { check: settingsCheck, settings } = checkSettings(checkout);
  const { check: ledgerCheck, heardFrom } = checkLedger(checkout);
  const clients = adapters.map((adapter) => {
    const health = examineClient(site, adapter);
    return { ...health, adapter, heardAt: heardFrom[adapter.name], guards: guardsOf(adapter, health, settings) };
  });
  const checks = [
    checkHook(path, hook),
    settingsCheck,
    ...checkEnvironment(),
    checkState(site),
    ledgerCheck,
    checkFailures(checkout),
    ...checkGitHook(site),
  ];
  if (!clients.some(({ expected }) => expected)) {
    checks.push(found("wiring", [{ problem: "No client is wired.", remedy: RUN_INIT }]));
  }

  const unheard = clients.filter(({ expected, heardAt }) => expected && heardAt === undefined);
  const notes = [...unheard.flatMap(({ adapter }) => adapter.wiring.nextSteps), ...cliNotes(site, record.cli)];
  return { hook, checks, clients, notes };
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
