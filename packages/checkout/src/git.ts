/** A git that hangs must not hang the agent with it. */
const TIMEOUT_MS = 10_000;

/** Variables that would point git at another repository or index, or change what a pathspec means. */
const STEERING = /^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|\w+_PATHSPECS)$/;

interface GitOptions {
  input?: string;
  /** An index other than the worktree's own. */
  index?: string;
}

export interface GitResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** Runs git without optional locks, so that it never fights an agent's own git over `index.lock`. */
export function runGit(cwd: string, args: readonly string[], { input, index }: GitOptions = {}): GitResult {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !STEERING.test(name)));
  // A client may start its hooks with a bare PATH, or none.
  env.PATH = [env.PATH, "/usr/bin:/usr/local/bin:/opt/homebrew/bin"].filter(Boolean).join(":");
  if (index) env.GIT_INDEX_FILE = index;
  const stdin = input === undefined ? "ignore" : Buffer.from(input);
  const child = Bun.spawnSync(["git", "--no-optional-locks", "-C", cwd, ...args], { env, stdin, timeout: TIMEOUT_MS });
  return { ok: child.success, stdout: child.stdout.toString(), stderr: child.stderr.toString().trim() };
}

/** Git's standard output, or undefined where failing is an answer: no such ref, alias or repository. */
export function askGit(cwd: string, args: readonly string[]): string | undefined {
  const { ok, stdout } = runGit(cwd, args);
  return ok ? stdout : undefined;
}
