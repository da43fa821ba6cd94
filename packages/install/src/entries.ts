import type { SettingsWiring } from "@abreast/hooks";
import * as v from "valibot";
import { HOOK_MARK } from "./command.ts";
import { BUNX_CLI, PLAIN_CLI } from "./invocation.ts";
import { JsonDocument, type JsonPath } from "./json-document.ts";

/** What an agent needs, and changes no file. The rest, such as `commit` and `run`, stay behind the client's permission prompt. */
const APPROVED = ["status", "set-task", "lifecycle", "list", "who", "diff", "claim", "release", "send", "wait"];

const OwnHook = v.object({ command: v.pipe(v.string(), v.includes(HOOK_MARK)) });
const Matched = v.object({ matcher: v.unknown() });

/** One of our commands in a settings file. `path` leads to the object that holds it. */
export interface WiredHook {
  event: string;
  command: string;
  path: JsonPath;
  /** Whether it runs for every call that it should. */
  isWhole: boolean;
}

export function wiredHooks(settings: JsonDocument, wiring: SettingsWiring): WiredHook[] {
  const entries = wiring.entries("");
  return settings.keysAt(["hooks"]).flatMap((event) =>
    settings.listAt(["hooks", event]).flatMap((entry, index) => {
      const isWhole = event in entries && matcherOf(entry) === matcherOf(entries[event]);
      return ownHooks(entry, ["hooks", event, index]).map((hook) => ({ ...hook, event, isWhole }));
    }),
  );
}

/** Appends what is missing. An entry that is right stays where it is: Codex trusts a hook by its position. */
export function addEntries(settings: JsonDocument, wiring: SettingsWiring, command: string, cli: string): void {
  for (const [key, value] of Object.entries(wiring.required)) {
    if (settings.valueAt([key]) === undefined) settings.add([], key, value);
  }
  const entries = wiring.entries(command);
  const isRight = (hook: WiredHook): boolean =>
    hook.isWhole && hook.command === ownHooks(entries[hook.event], [])[0]?.command;
  const hooks = wiredHooks(settings, wiring);
  for (const [event, entry] of Object.entries(entries)) {
    if (!hooks.some((hook) => hook.event === event && isRight(hook))) settings.push(["hooks", event], entry);
  }
  for (const hook of hooks.toReversed()) if (!isRight(hook)) removeHook(settings, hook);

  if (!wiring.permissions) return;
  const { path, rules } = wiring.permissions;
  for (const rule of rules([PLAIN_CLI, cli], APPROVED)) {
    if (!settings.listAt(path).includes(rule)) settings.push(path, rule);
  }
}

/** Takes out our entries, and the lists and objects that this empties, unless the `original` text had them. */
export function removeEntries(settings: JsonDocument, wiring: SettingsWiring, original: string): void {
  const before = new JsonDocument(settings.file, original);
  const prune = (path: JsonPath): void => {
    if (path.length === 0 || !settings.isEmptyAt(path) || before.valueAt(path) !== undefined) return;
    settings.remove(path);
    prune(path.slice(0, -1));
  };
  for (const hook of wiredHooks(settings, wiring).toReversed()) {
    removeHook(settings, hook);
    prune(["hooks", hook.event]);
  }
  if (wiring.permissions) {
    const { path, rules } = wiring.permissions;
    for (const rule of rules([PLAIN_CLI, BUNX_CLI], APPROVED)) {
      const index = settings.listAt(path).lastIndexOf(rule);
      if (index < 0 || before.listAt(path).includes(rule)) continue;
      settings.remove([...path, index]);
      prune(path);
    }
  }
  // Someone else's hooks need the required keys as much as ours did.
  if (settings.keysAt(["hooks"]).length > 0) return;
  for (const key of Object.keys(wiring.required)) if (before.valueAt([key]) === undefined) settings.remove([key]);
}

/** Some clients nest hooks in groups. A group goes with its last hook, and stays if someone else's has joined it. */
function removeHook(settings: JsonDocument, { path }: WiredHook): void {
  const entry = path.slice(0, 3);
  const isAlone = path.length === entry.length || settings.listAt(path.slice(0, -1)).length === 1;
  settings.remove(isAlone ? entry : path);
}

function ownHooks(value: unknown, path: JsonPath): { command: string; path: JsonPath }[] {
  if (v.is(OwnHook, value)) return [{ command: value.command, path }];
  if (Array.isArray(value)) return value.flatMap((item, index) => ownHooks(item, [...path, index]));
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => ownHooks(item, [...path, key]));
}

function matcherOf(entry: unknown): unknown {
  return v.is(Matched, entry) ? entry.matcher : undefined;
}
