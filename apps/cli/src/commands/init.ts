import { existsSync, rmSync } from "node:fs";
import { CliError, clearFailures, messageOf, remedyFor } from "@abreast/checkout";
import { initialiseStore } from "@abreast/events-v3";
import {
  applyChanges,
  bundleStatus,
  CLIENT_NAMES,
  clientsFound,
  clientsNamed,
  filesToWire,
  findCli,
  gitHookPath,
  HOW_TO_INSTALL,
  hookBinary,
  installBinary,
  locateSite,
  objectionsTo,
  PLAIN_CLI,
  type Plan,
  planWiring,
  type Site,
  type Standing,
  saveRecord,
  shown,
  targetOf,
  withInstallLock,
} from "@abreast/install";
import { defineCommand } from "citty";
import { log, print } from "../output.ts";

const HOOK_OUTCOMES: Record<Standing["is"], string> = {
  missing: "installed",
  broken: "repaired",
  outdated: "updated",
  current: "up to date",
  newer: "newer than this CLI, and kept",
};

export default defineCommand({
  meta: { name: "init", description: "Wire Abreast into the clients that work in this checkout" },
  args: {
    clients: { type: "positional", required: false, description: `Any of ${CLIENT_NAMES}. By default, those found` },
    "git-hook": { type: "boolean", description: "Also check commits, in git's pre-commit hook" },
  },
  run({ args }) {
    const named = clientsNamed(args._);
    const site = locateSite();
    const clients = named.length > 0 ? named : clientsFound(site);
    if (clients.length === 0) {
      throw new CliError("Found no client to wire.", `Name one, as in agents init CLIENT: ${CLIENT_NAMES}.`);
    }
    const cli = findCli(site.local);
    const gitHook = args["git-hook"] === true;

    const { plan, hook } = withInstallLock(() => {
      const plan = planWiring(site, clients, { cli: cli ?? PLAIN_CLI, gitHook });
      const hook = installBinary();
      applyChanges(plan.changes, () => prepareState(site, plan));
      return { plan, hook };
    });
    clearFailures(site.checkout);
    bundleStatus();

    print(`Hook: ${HOOK_OUTCOMES[hook.is]} (${hookBinary()})`);
    for (const adapter of clients) print(outcome(site, plan, adapter.title, filesToWire(site, adapter)));
    if (gitHook) print(outcome(site, plan, "Git hook", [gitHookPath(site.local)]));
    const steps = [
      ...clients.flatMap(({ wiring }) => wiring.nextSteps),
      `Check it all with ${plan.record.cli} doctor.`,
    ];
    print(["", "Next:", ...steps.map((step) => `  - ${step}`)].join("\n"));
    for (const adapter of clients) {
      const objections = filesToWire(site, adapter).flatMap((file) => objectionsTo(site, adapter, file));
      for (const { problem, remedy } of objections) log.warn(`${problem}\n${remedy}`);
    }
    if (!cli) log.warn(`An agent's shell will not find the agents command here.\n${HOW_TO_INSTALL}`);
  },
});

function prepareState({ checkout }: Site, { record }: Plan): void {
  const isNew = !existsSync(checkout.stateDir);
  try {
    initialiseStore(checkout.stateDir);
    saveRecord(checkout, record);
  } catch (error) {
    // The directory alone would make the checkout look set up.
    if (isNew && existsSync(checkout.stateDir)) rmSync(checkout.stateDir, { recursive: true });
    throw new CliError(`Cannot set up ${checkout.stateDir}: ${messageOf(error)}`, remedyFor(error));
  }
}

function outcome(site: Site, { changes }: Plan, title: string, files: string[]): string {
  const changed = changes.some(({ path }) => files.map(targetOf).includes(path));
  return `${title}: ${changed ? "wired" : "already wired"} (${files.map((file) => shown(site, file)).join(", ")})`;
}
