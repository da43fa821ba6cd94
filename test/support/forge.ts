import { Checkout, type Session } from "./checkout.ts";
import { replace, stateOf } from "./commits.ts";
import type { Folder, Machine } from "./machine.ts";

/** A bare repository, and a second clone in which reviewers, colleagues and the merge button work. */
class Forge {
  constructor(
    readonly bare: Folder,
    readonly clone: Folder,
  ) {}

  /** Someone else's commit on a branch, which starts at main if it is new. */
  async commit(branch: string, message: string, change: (clone: Folder) => unknown): Promise<void> {
    const start = (await this.bare.git("branch", "--list", branch)) ? branch : "main";
    await this.script(`git fetch -q --prune && git checkout -q --detach origin/${start}`);
    await change(this.clone);
    await this.script(`git add -A && git commit -qm '${message}' && git push -q origin HEAD:refs/heads/${branch}`);
  }

  async merge(branch: string, how: "merge" | "squash" | "rebase", { deletes = true } = {}): Promise<void> {
    const steps = {
      merge: `git merge -q --no-ff -m 'Merge ${branch}' origin/${branch}`,
      squash: `git merge -q --squash origin/${branch} && git commit -qm 'Squashed ${branch}'`,
      rebase: `git checkout -q --detach origin/${branch} && git rebase -q --force-rebase origin/main`,
    };
    const push = `git push -q origin HEAD:main ${deletes ? `:${branch}` : ""}`;
    await this.script(`git fetch -q --prune && git checkout -q --detach origin/main && ${steps[how]} && ${push}`);
  }

  /** The forge's "Update branch" button. */
  async update(branch: string, how: "merge" | "rebase"): Promise<void> {
    const step = how === "merge" ? "git merge -q --no-edit origin/main" : "git rebase -q origin/main";
    await this.script(
      `git fetch -q && git checkout -q --detach origin/${branch} && ${step} && git push -qf origin HEAD:${branch}`,
    );
  }

  script(commands: string): Promise<string> {
    return this.clone.must(["/bin/sh", "-c", commands]);
  }
}

/** A wired checkout whose main follows a forge's, with sessions that are in a turn. */
export async function withForge(machine: Machine, files: Record<string, string>, sessionCount = 2) {
  const [folder, bare, clone] = [machine.folder(files), machine.folder(), machine.folder()];
  await folder.git("init", "--quiet", "--initial-branch=main");
  await folder.init("claude-code");
  await folder.commitAll();
  await bare.git("init", "--quiet", "--bare", "--initial-branch=main");
  await folder.git("remote", "add", "origin", bare.path);
  await folder.git("push", "--quiet", "-u", "origin", "main");
  await clone.git("clone", "--quiet", bare.path, ".");
  const checkout = new Checkout(machine, folder.path);
  const sessions = (await checkout.sessions(sessionCount)) as [Session, Session, Session, Session];
  return { checkout, forge: new Forge(bare, clone), sessions };
}

/** The lines that a branch adds and removes, as its pull request would show them. */
export async function linesOn(repository: Folder, branch: string, target = "main"): Promise<string[]> {
  const patch = await repository.git("diff", `${target}...${branch}`);
  return patch.split("\n").filter((line) => /^[+-](?!\+\+ |-- )/.test(line));
}

/** The subjects of a branch's own commits, oldest first. */
export async function subjectsOn(repository: Folder, branch: string, target = "main"): Promise<string[]> {
  return (await repository.git("log", "--reverse", "--format=%s", `${target}..${branch}`)).split("\n").filter(Boolean);
}

/** The state of each applied branch, by its name. */
export async function statesIn(checkout: Checkout): Promise<Record<string, string>> {
  const branches: { name: string; state: string }[] = await checkout.json("branch");
  return Object.fromEntries(branches.map(({ name, state }) => [name, state]));
}

/** Runs the CLI as that session. It has to succeed. */
export async function ok(who: Session | Checkout, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await who.agents(...args);
  if (code !== 0) throw new Error(`agents ${args.join(" ")}: ${stderr}`);
  return stdout + stderr;
}

/** Runs the CLI as that session. It has to decline, and to leave the refs, the index and the files alone. */
export async function declined(who: Session | Checkout, ...args: string[]): Promise<string> {
  const folder = who instanceof Checkout ? who : who.checkout;
  const before = await stateOf(folder);
  const { code, stdout, stderr } = await who.agents(...args);
  if (code !== 1) throw new Error(`agents ${args.join(" ")} exited with ${code}: ${stdout}${stderr}`);
  if (!Bun.deepEquals(await stateOf(folder), before)) throw new Error(`agents ${args.join(" ")} changed something`);
  return stderr;
}

/** Rewrites a peer's line, which the peer first allows. */
export async function buildOn(peer: Session, session: Session, path: string, from: string, to: string): Promise<void> {
  await ok(peer, "release", path);
  if ((await session.edit(path, from, to)).refusal) await replace(session, path, from, to);
}

/** Replaces the first conflict in a file, markers and all, with the edit tool. */
export async function resolve(session: Session, path: string, lines: string): Promise<void> {
  const [conflict] = /^<{7}.*?^>{7}[^\n]*\n/ms.exec(session.folder.read(path)) ?? [];
  if (!conflict) throw new Error(`${path} has no conflict markers`);
  await replace(session, path, conflict, lines);
}
