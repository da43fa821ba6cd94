import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { systemDisk } from "@abreast/events-v3";
import { PRIVATE_TREE_MARK } from "../locate.ts";
import { Repository } from "../repository.ts";
import { mirror } from "./mirror.ts";
import { isInside, makeFolder, remove } from "./paths.ts";

// A private tree is a repository of its own. A linked worktree would share the checkout's branches and stash,
// and could not be made where `.git` is read-only.

/** What a private repository takes from the checkout's, or from one of its submodules. */
export interface Origin {
  root: string;
  commonDir: string;
  objectFormat: string;
  branch: string | undefined;
  /** In the form of `packed-refs`. */
  refs: string;
  config: Setting[];
  /** The folder of git's hooks, where that is in the working tree. */
  hooksFolder: string | undefined;
}

type Setting = [key: string, value: string | undefined];

/** Settings that describe the checkout's own files, or that `git config --list` has already followed. */
const NOT_TAKEN =
  /^(core\.(repositoryformatversion|bare|worktree|sparsecheckout\w*)$|index\.sparse$|(extensions|include|includeif)\.)/;

/** What keeps `git status` quick and exact there, and leaves no process behind. */
const OWN_SETTINGS: Setting[] = [
  ["core.bare", "false"],
  ["core.fsmonitor", "false"],
  ["core.ignorestat", "false"],
  ["core.splitindex", "false"],
  ["core.trustctime", "true"],
  ["core.untrackedcache", "true"],
  ["status.showuntrackedfiles", "all"],
  ["gc.auto", "0"],
  ["maintenance.auto", "false"],
];

const COPIED = ["hooks", "info/attributes", "shallow", "git-crypt"];
const KEPT_BETWEEN_RUNS = ["index", "objects"];

export function readOrigin(root: string): Origin {
  const facts = ["--show-object-format", "--git-path", "hooks", "--git-common-dir"];
  const [objectFormat = "", hooks = "", commonDir = ""] = new Repository(root)
    .require(["rev-parse", ...facts])
    .stdout.split("\n");
  const hooksFolder = resolve(root, hooks);
  const hooksAreInTree = isInside(hooksFolder, root) && !isInside(hooksFolder, join(root, ".git"));
  const refs = new Repository(root).require(["for-each-ref", "--format=%(objectname) %(refname)"]).stdout;
  return {
    root,
    commonDir: resolve(root, commonDir),
    objectFormat,
    branch: new Repository(root).ask(["symbolic-ref", "--quiet", "HEAD"])?.trimEnd(),
    refs: refs.replace(/^\w+ refs\/(stash$|bisect\/|worktree\/|rewritten\/).*\n/gm, ""),
    config: configOf(root),
    hooksFolder: hooksAreInTree ? relative(root, hooksFolder) : undefined,
  };
}

/** Puts the repository at `root` in the origin's image, at `head`, whatever a command has done to it. */
export function resetRepository(root: string, origin: Origin, head: string | undefined, ignored: string[]): void {
  const gitDir = join(root, ".git");
  const write = (name: string, text: string): void => {
    mkdirSync(dirname(join(gitDir, name)), { recursive: true });
    writeFileSync(join(gitDir, name), text);
  };
  makeFolder(gitDir);
  for (const name of readdirSync(gitDir)) if (!KEPT_BETWEEN_RUNS.includes(name)) remove(join(gitDir, name));

  write(PRIVATE_TREE_MARK, origin.root);
  write("objects/info/alternates", `${join(origin.commonDir, "objects")}\n`);
  write("config", configText(origin));
  mkdirSync(join(gitDir, "refs"));
  write("HEAD", origin.branch ? `ref: ${origin.branch}\n` : `${head}\n`);
  const otherRefs = origin.refs.split("\n").filter((line) => line && !line.endsWith(` ${origin.branch}`));
  write("packed-refs", otherRefs.map((line) => `${line}\n`).join(""));
  if (origin.branch && head) write(origin.branch, `${head}\n`);

  const exclude = systemDisk.read(join(origin.commonDir, "info/exclude")) ?? "";
  write("info/exclude", [exclude, ...ignored.map((path) => `/${path.replace(/[\\*?[ \n]/g, literal)}`), ""].join("\n"));
  for (const name of COPIED.filter((name) => existsSync(join(origin.commonDir, name)))) {
    mirror(join(origin.commonDir, name), join(gitDir, name), { from: origin.root, to: root, shares: false });
  }
}

function literal(character: string): string {
  return character === "\n" ? "?" : `\\${character}`;
}

/** The repository's own settings. The user's too if any depends on where a repository is, as a work identity may. */
function configOf(root: string): Setting[] {
  const { stdout } = new Repository(root).require(["config", "--list", "--show-scope", "-z"]);
  const entries = [...stdout.matchAll(/(\w+)\0([^\0\n]+)(?:\n([^\0]*))?\0/g)];
  const isConditional = entries.some(([, , key]) => key?.startsWith("includeif."));
  const scopes = ["local", "worktree", ...(isConditional ? ["system", "global"] : [])];
  return entries.flatMap(([, scope = "", key = "", value]): Setting[] =>
    scopes.includes(scope) && !NOT_TAKEN.test(key) ? [[key, value]] : [],
  );
}

function configText({ config, objectFormat, hooksFolder }: Origin): string {
  const own: Setting[] = [...OWN_SETTINGS];
  if (hooksFolder !== undefined) own.push(["core.hookspath", hooksFolder || "."]);
  if (objectFormat === "sha1") own.push(["core.repositoryformatversion", "0"]);
  else own.push(["core.repositoryformatversion", "1"], ["extensions.objectformat", objectFormat]);

  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const entry = ([key, value]: Setting): string => {
    const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key) ?? [];
    const heading = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
    return `[${heading}]\n\t${name}${value === undefined ? "" : ` = ${quoted(value)}`}\n`;
  };
  // `git config KEY VALUE` fails on a key that is there twice.
  return [...config.filter(([key]) => !own.some(([ours]) => ours === key)), ...own].map(entry).join("");
}
