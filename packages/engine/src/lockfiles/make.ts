import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { gitEnvironment, type Repository, rawPath, type Selection } from "@abreast/git";
import { Declined } from "../problems.ts";
import type { Entries, Format, Manifests } from "./formats.ts";
import { type Manager, managerOf } from "./managers.ts";
import { packageManifestsIn, writeManifests } from "./manifests.ts";
import type { LockfileFailure } from "./problems.ts";

export { isLockfile } from "./managers.ts";

const TIMEOUT_MS = 5 * 60 * 1000;
const MOST_OUTPUT_LINES = 8;
/** A checksum, or the name of an archive. Each stands for one version of one package. */
const PACKAGE_VERSION = /(?<!content-hash = ")(?<![\w+])[\w+]{40,}|sha\d+-[\w+/]+|[\w.-]+\.tgz/g;
/** What `bun run` and its kin tell their children about the project, and what has uv leave a lockfile as it is. */
const MISLEADING = /^(npm_(package_|config_local_prefix)|INIT_CWD$|PROJECT_CWD$|UV_(FROZEN|LOCKED|PROJECT)$|NODE_ENV$)/;

/**
 * Has the package manager make the lockfile at `path` for the manifests of `tree`, outside the checkout.
 *
 * `atHand` are whole versions of the lockfile, and the one that the result builds on is first. Where they lock a package
 * differently and the manifests allow either, two things say which is wanted:
 * the lockfile in `tree.files`, which may be split by line and is only a
 * hint, and `ancestor`, whose version gives way to one that has changed since.
 */
export function makeLockfile(
  repository: Repository,
  path: string,
  tree: Selection,
  atHand: readonly Buffer[],
  ancestor?: Buffer,
): Buffer {
  const decline = (failure: LockfileFailure) => new Declined({ why: "lockfile", path, ...failure });
  const versions = [...new Set(atHand.map(textOf))].filter(Boolean);
  const manager = managerOf(path, versions);
  if (!manager) throw decline({ cause: "unknown_manager" });
  const [program = ""] = manager.command;
  const PATH = [process.env.PATH, join(repository.root, "node_modules/.bin")].join(":");
  if (!Bun.which(program, { PATH })) throw decline({ cause: "not_installed", program });

  const hint = tree.files.find((file) => file.path === path)?.content;
  const root = writeManifests(repository, tree, manager, { path, lockfiles: versions });
  try {
    const manifest = join(dirname(path), manager.manifest);
    if (!existsSync(join(root, manifest))) throw decline({ cause: "no_manifest", manifest });
    const manifests = packageManifestsIn(join(root, dirname(path)));
    const drafts = draftsOf(manager.format, versions, manifests, hint && textOf(hint), ancestor && textOf(ancestor));
    const known = new Set(versions.flatMap((text) => text.match(PACKAGE_VERSION) ?? []));
    let best: { text: string; newVersions: number } | undefined;
    let output = "";
    for (const isOffline of manager.offline ? [true, false] : [false]) {
      for (const draft of drafts) {
        const attempt = runManager(manager, join(root, path), draft, { PATH, isOffline });
        output = attempt.output;
        if (attempt.text === undefined) continue;
        // From a draft that lacks the right version, a manager takes the newest. Another draft may have it.
        const newVersions = attempt.text.match(PACKAGE_VERSION)?.filter((version) => !known.has(version)).length ?? 0;
        if (!best || newVersions < best.newVersions) best = { text: attempt.text, newVersions };
        if (newVersions === 0) break;
      }
      if (best) return bytesOf(best.text, { root, checkout: repository.root, like: atHand[0] });
    }
    throw decline({ cause: "failed", program, output: output.replaceAll(root, repository.root) });
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

/** Lockfiles with every package at hand, best first. They differ in whose version of a package they have. */
function draftsOf(
  format: Format | undefined,
  versions: string[],
  manifests: Manifests,
  hint?: string,
  ancestor?: string,
): string[] {
  const readable = versions.flatMap((text) => {
    const entries = entriesIn(format, text);
    return entries ? { text, entries } : [];
  });
  if (!format || readable.length === 0) return versions.length > 0 ? versions : [""];
  const [hinted, old] = [entriesIn(format, hint), entriesIn(format, ancestor)];
  const keys = [...new Set(readable.flatMap(({ entries }) => [...entries.keys()]))];
  const draft = (choose: (choices: unknown[], key: string) => unknown): string => {
    const chosen = keys.map((key): [string, unknown] => {
      const choices = readable.flatMap(({ entries }) => (entries.has(key) ? [entries.get(key)] : []));
      if (choices.every((choice) => Bun.deepEquals(choice, choices[0]))) return [key, choices[0]];
      const fitting = choices.filter((choice) => format.fits?.(key, choice, manifests) ?? true);
      return [key, choose(fitting, key) ?? fitting[0] ?? choices[0]];
    });
    return format.write(
      new Map(chosen),
      readable.map(({ text }) => text),
      manifests,
    );
  };
  const wanted = draft(
    (choices, key) =>
      choices.find((choice) => Bun.deepEquals(choice, hinted?.get(key))) ??
      choices.find((choice) => !Bun.deepEquals(choice, old?.get(key))),
  );
  return [...new Set([wanted, ...readable.map(({ entries }) => draft((_, key) => entries.get(key)))])];
}

/** Undefined for a text that is no lockfile, as one with conflict markers or half an entry is not. */
function entriesIn(format: Format | undefined, text: string | undefined): Entries | undefined {
  if (text === undefined || /^<{7} /m.test(text)) return undefined;
  try {
    return format?.read(text);
  } catch {
    return undefined;
  }
}

function runManager(
  { command, env, offline, prune }: Manager,
  file: string,
  draft: string,
  { PATH, isOffline }: { PATH: string; isOffline: boolean },
): { text?: string; output: string } {
  if (draft) writeFileSync(file, draft, "latin1");
  const inherited = Object.entries(gitEnvironment()).filter(([name]) => !MISLEADING.test(name));
  const restraint = isOffline ? offline : undefined;
  const { success, stdout, stderr } = Bun.spawnSync([...command, ...(restraint?.flags ?? [])], {
    cwd: dirname(file),
    env: { ...Object.fromEntries(inherited), PATH, PWD: dirname(file), NO_COLOR: "1", ...env, ...restraint?.env },
    stdin: "ignore",
    timeout: TIMEOUT_MS,
  });
  const output = `${stdout}${stderr}`.trim().split("\n").slice(-MOST_OUTPUT_LINES).join("\n");
  if (!success) return { output };
  // Bun deletes a lockfile that has no packages left.
  const text = existsSync(file) ? readFileSync(file, "latin1") : "";
  return { text: prune?.(text, `${stdout}`) ?? text, output };
}

/** One character a byte. Git may have given a text file CRLF. */
function textOf(bytes: Buffer): string {
  return bytes.includes(0) ? bytes.toString("latin1") : bytes.toString("latin1").replaceAll("\r\n", "\n");
}

/** Npm names a project that has no name after its folder. */
function bytesOf(text: string, { root, checkout, like }: { root: string; checkout: string; like?: Buffer }): Buffer {
  if (like?.includes(0)) return Buffer.from(text, "latin1");
  const renamed = text
    .replaceAll(rawPath(root), () => rawPath(checkout))
    .replaceAll(basename(root), () => rawPath(basename(checkout)));
  return Buffer.from(like?.includes("\r\n") ? renamed.replace(/\r?\n/g, "\r\n") : renamed, "latin1");
}
