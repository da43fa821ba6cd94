import { CliError } from "./errors.ts";

/** Variables that would point git at another repository or index, or change what a pathspec means. */
const STEERING = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|\w+_PATHSPECS)$/;

let deadline: number | undefined;

interface GitOptions {
  input?: string | Uint8Array;
  /** An index other than the worktree's own. */
  index?: string;
  env?: Record<string, string | undefined>;
  /** Lets `git status` save what it learns in the index. Only for a repository that nobody else is using. */
  refreshes?: boolean;
  /** Passes git's standard error on as it comes. That is where a hook's output goes. */
  showsErrors?: boolean;
}

interface GitResult {
  ok: boolean;
  /** Null when git was stopped, or never started. */
  code: number | null;
  bytes: Buffer;
  readonly stdout: string;
  stderr: string;
}

/** From now on, every git of this process is stopped at that time. A git that hangs must not hang an agent with it. */
export function setGitDeadline(epochMs: number): void {
  deadline = epochMs;
}

/** This process's environment, in which git finds its repository by the working directory. */
export function gitEnvironment(): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !STEERING.test(name)));
}

/** Runs git without optional locks, so that it never fights an agent's own git over `index.lock`. */
export function runGit(cwd: string, args: readonly string[], options: GitOptions = {}): GitResult {
  const { input, index } = options;
  const timeout = deadline && deadline - Date.now();
  if (timeout !== undefined && timeout <= 0)
    return resultOf(null, Buffer.alloc(0), "there was no time left to ask git");

  const inherited = gitEnvironment();
  // A client may start its hooks with a bare PATH, or none.
  const PATH = [inherited.PATH, "/usr/bin:/usr/local/bin:/opt/homebrew/bin"].filter(Boolean).join(":");
  const env = { ...inherited, PATH, GIT_INDEX_FILE: index, ...options.env };
  const stdin = input === undefined ? "ignore" : Buffer.from(input);
  const locks = options.refreshes ? [] : ["--no-optional-locks"];
  const stderr = options.showsErrors ? "inherit" : "pipe";
  const child = Bun.spawnSync(["git", ...locks, "-C", cwd, ...args], { env, stdin, stderr, timeout });
  if (child.exitedDueToTimeout) return resultOf(null, child.stdout, "git took too long");
  return resultOf(child.exitCode, child.stdout, child.stderr?.toString().trim() ?? "");
}

/** Git's standard output, or undefined where failing is an answer: no such ref, alias or repository. */
export function askGit(cwd: string, args: readonly string[]): string | undefined {
  const { ok, stdout } = runGit(cwd, args, { env: { LANGUAGE: "en" } });
  return ok ? stdout : undefined;
}

/** As `runGit`, for a step that has to succeed. */
export function requireGit(cwd: string, args: readonly string[], options?: GitOptions): GitResult {
  const result = runGit(cwd, args, options);
  if (result.ok) return result;
  throw new CliError(`git ${args.find((arg) => /^[a-z-]+$/.test(arg) && arg[0] !== "-")} failed: ${result.stderr}`);
}

function resultOf(code: number | null, bytes: Buffer, stderr: string): GitResult {
  return {
    ok: code === 0,
    code,
    bytes,
    stderr,
    get stdout() {
      return bytes.toString();
    },
  };
}
