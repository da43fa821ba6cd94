import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { clearFailures } from "@abreast/engine";
import { initialiseStore, messageOf } from "@abreast/events-v3";
import { Repository } from "@abreast/git";
import type { Adapter } from "@abreast/hooks";
import { CliError, remedyFor } from "@abreast/render";
import { type HookState, installBinary, type Logger, withInstallLock } from "./binary.ts";
import { CLIENT_NAMES, clientsFound, clientsNamed } from "./clients.ts";
import { hookBinary, personalCommand, sharedCommand } from "./command.ts";
import { type Complaint, checkGit } from "./doctor/checks.ts";
import { addExclusions, excludeFiles } from "./exclude.ts";
import { addGitHook, gitHookPath } from "./git-hook.ts";
import { findCli, HOME_CLI, HOW_TO_INSTALL, PLAIN_CLI, runsInLoginShell } from "./invocation.ts";
import { objectionsTo } from "./objections.ts";
import { applyOperations, createdBy, type Operation, targetOf } from "./operations.ts";
import { wirePlugin } from "./plugin-file.ts";
import { readRecord, saveRecord, type WiringRecord } from "./record.ts";
import { wireSettings } from "./settings-file.ts";
import { filesToWire, folderToMake, fromRecord, locateSite, recorded, rootsToWire, type Site, shown } from "./site.ts";

interface Wired {
  hook: { path: string; was: HookState["is"] };
  /** Each client, and git's hook if it was asked for. The files are as a person is shown them. */
  wired: { title: string; files: string[]; changed: boolean }[];
  nextSteps: string[];
  /** What will keep the wiring from working, and is the user's to mend. */
  problems: Complaint[];
}

/** Installs the hook and wires the checkout around `cwd`: for the clients named, or else for those found. */
export function wire(cwd: string, options: { clients: string[]; gitHook: boolean }, log: Logger): Wired {
  const named = clientsNamed(options.clients);
  const site = locateSite(cwd);
  const clients = named.length > 0 ? named : clientsFound(site);
  if (clients.length === 0) {
    throw new CliError("Found no client to wire.", `Name one, as in agents init CLIENT: ${CLIENT_NAMES}.`);
  }
  const cli = findCli(site.local);

  const { operations, record, hook } = withInstallLock(hookBinary(), () => {
    const plan = planWiring(site, clients, { cli: cli ?? PLAIN_CLI, gitHook: options.gitHook });
    const hook = installBinary(hookBinary(), log);
    if (cli && clients.some(({ loginShell }) => loginShell)) {
      plan.record.loginCli = runsInLoginShell(cli, site.local.worktree.root) ? undefined : HOME_CLI;
    }
    applyOperations(plan.operations, () => prepareState(site, plan.record));
    return { ...plan, hook };
  });
  clearFailures(site.checkout);

  const outcome = (title: string, files: string[]): Wired["wired"][number] => ({
    title,
    files: files.map((file) => shown(site, file)),
    changed: operations.some(({ path }) => files.map(targetOf).includes(path)),
  });
  return {
    hook: { path: hookBinary(), was: hook.is },
    wired: [
      ...clients.map((adapter) => outcome(adapter.title, filesToWire(site, adapter))),
      ...(options.gitHook ? [outcome("Git hook", [gitHookPath(site.local)])] : []),
    ],
    nextSteps: [...clients.flatMap(({ wiring }) => wiring.nextSteps), `Check it all with ${record.cli} doctor.`],
    problems: [
      ...checkGit(site).problems,
      ...clients.flatMap((adapter) => filesToWire(site, adapter).flatMap((file) => objectionsTo(site, adapter, file))),
      ...(cli ? [] : [{ problem: "An agent's shell will not find the agents command here.", remedy: HOW_TO_INSTALL }]),
    ],
  };
}

function prepareState({ checkout }: Site, record: WiringRecord): void {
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

/** The operations to apply, and the record once they are applied. */
export interface WiringPlan {
  operations: Operation[];
  record: WiringRecord;
}

/** Reads and checks everything, and writes nothing. */
function planWiring(site: Site, clients: readonly Adapter[], options: { cli: string; gitHook: boolean }): WiringPlan {
  const record = { ...readRecord(site.checkout), cli: options.cli, hookBinary: hookBinary() };
  const operations = clients.flatMap((adapter) => wireClient(site, adapter, record));

  const personal = clients.filter(({ wiring }) => !wiring.committed);
  const personalFiles = personal.map(({ wiring }) => wiring.file);
  for (const exclude of excludeFiles(personal.flatMap((adapter) => rootsToWire(site, adapter)))) {
    operations.push(...addExclusions(exclude, personalFiles));
  }
  if (options.gitHook) {
    const path = gitHookPath(site.local);
    const additions = addGitHook(path);
    operations.push(...additions);
    if (additions.length > 0) record.gitHooks[recorded(site, path)] = "added";
    else record.gitHooks[recorded(site, path)] ??= "found";
  }
  record.created = distinct([...record.created, ...createdBy(operations).map((path) => recorded(site, path))]);
  return { operations, record };
}

function wireClient(site: Site, adapter: Adapter, record: WiringRecord): Operation[] {
  const { name, title, wiring } = adapter;
  const files: string[] = [];
  const operations = rootsToWire(site, adapter).flatMap((root) => {
    const path = join(root, wiring.file);
    const file = recorded(site, path);
    const command = (isShared(root, adapter) ? sharedCommand : personalCommand)(adapter);
    files.push(file);
    if ("plugin" in wiring) return wirePlugin(path, wiring, command);
    const { operations, original } = wireSettings(path, wiring, { command, cli: record.cli }, record.originals[file]);
    record.originals[file] = original;
    return operations;
  });

  const earlier = record.clients.find((client) => client.name === name);
  const elsewhere = earlier?.files.filter((file) => existsSync(fromRecord(site, file))) ?? [];
  const client = { name, title, files: distinct([...files, ...elsewhere]) };
  record.clients = earlier
    ? record.clients.map((each) => (each === earlier ? client : each))
    : [...record.clients, client];

  const folder = folderToMake(site, adapter);
  return folder ? [...operations, { kind: "folder", path: folder }] : operations;
}

/** Whether git may carry the client's file to other machines. Some teams commit even a file meant to be personal. */
function isShared(root: string, { wiring }: Adapter): boolean {
  return wiring.committed || new Repository(root).run(["ls-files", "--error-unmatch", "--", wiring.file]).ok;
}

function distinct(items: readonly string[]): string[] {
  return [...new Set(items)];
}
